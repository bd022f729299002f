/* A C++ symbol once it is parsed. Nodes are shared wherever the symbol refers back, so a small tree
 * can stand for a name of any length. No node leads back to itself. */
#ifndef LUGE_COMMON_CXX_TREE_H
#define LUGE_COMMON_CXX_TREE_H

#include <stdint.h>

/* Each says what it keeps in the node's fields. An empty list is NULL. */
enum luge_cxx_kind {
	LUGE_CXX_TEXT, /* `number` bytes of `text` */
	/* `text`, in which %a, %b and %c stand for the children and %n for `number`. %A, %B and %C
	 * are the children as operands: in parentheses, unless LUGE_CXX_IS_PRIMARY. */
	LUGE_CXX_FORMAT,
	LUGE_CXX_MODULE,     /* as LUGE_CXX_FORMAT */
	LUGE_CXX_LIST,       /* the item a, then the list b */
	LUGE_CXX_SCOPE,      /* a::b */
	LUGE_CXX_TEMPLATE,   /* a<b> */
	LUGE_CXX_CONVERSION, /* operator a */
	LUGE_CXX_LAMBDA,     /* with parameters a and template parameters b, the `number`th */
	LUGE_CXX_ENCODING,   /* the function named a, of type b, with template arguments c */
	LUGE_CXX_PACK,       /* the list a, as one template argument */
	LUGE_CXX_EXPANSION,  /* a... */
	LUGE_CXX_PACK_SIZE,  /* sizeof...(a) */

	/* These may stand on both sides of what they declare, as in int (*f)[3]. The
	 * printer relies on their order. */
	LUGE_CXX_PARAMETER, /* the template parameter at index `number` */
	LUGE_CXX_QUALIFIED, /* a, with the qualifiers in `number` */
	LUGE_CXX_POINTER,   /* to a */
	LUGE_CXX_LVALUE,    /* a& */
	LUGE_CXX_RVALUE,    /* a&& */
	LUGE_CXX_MEMBER,    /* a pointer to a member of b that has type a */
	LUGE_CXX_ARRAY,     /* a[b] */
	LUGE_CXX_FUNCTION,  /* a (b) c, with the qualifiers in `number`; a and c may be NULL */
};

enum luge_cxx_qualifier {
	LUGE_CXX_CONST = 1,
	LUGE_CXX_VOLATILE = 2,
	LUGE_CXX_RESTRICT = 4,
	LUGE_CXX_ON_LVALUE = 8,
	LUGE_CXX_ON_RVALUE = 16,
	LUGE_CXX_EXPLICIT_THIS = 32,
};

enum luge_cxx_flag {
	LUGE_CXX_IS_PRIMARY = 1,
	LUGE_CXX_HAS_NO_RETURN = 2, /* names a constructor, a destructor or a conversion */
	LUGE_CXX_IS_DECLTYPE = 4,
};

struct luge_cxx_node {
	uint8_t kind;
	uint8_t flags;
	uint32_t number;
	const char *text;
	struct luge_cxx_node *a, *b, *c;
};

enum { LUGE_CXX_MOST_NODES = 24 << 10, LUGE_CXX_MOST_SUBSTITUTIONS = 8 << 10 };

/* Needs no initialising. Only as much is touched as a symbol needs. */
struct luge_cxx_memory {
	struct luge_cxx_node *substitutions[LUGE_CXX_MOST_SUBSTITUTIONS];
	struct luge_cxx_node nodes[LUGE_CXX_MOST_NODES];
};

#endif
