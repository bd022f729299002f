#include "shim.h"

#include <stdio.h>
#include <string.h>

/* The others up to 34 are the same. */
static const struct pair errors[] = {
	{ 11, EDEADLK },      { 35, EAGAIN },     { 40, EMSGSIZE },     { 45, ENOTSUP },
	{ 48, EADDRINUSE },   { 54, ECONNRESET }, { 57, ENOTCONN },     { 60, ETIMEDOUT },
	{ 61, ECONNREFUSED }, { 62, ELOOP },      { 63, ENAMETOOLONG }, { 66, ENOTEMPTY },
	{ 37, EALREADY },     { 70, ESTALE },     { 78, ENOSYS },
};

_Thread_local int darwin_errno;

int error_to_darwin(int error)
{
	for (size_t i = 0; i < COUNT(errors); i++)
		if (errors[i].native == error)
			return errors[i].darwin;
	return error;
}

int failure(int error)
{
	darwin_errno = error_to_darwin(error);
	return -1;
}

long checked(long result)
{
	return result < 0 ? failure(errno) : result;
}

SHIM(int *, __error, void)
{
	return &darwin_errno;
}

SHIM(const char *, strerror, int error)
{
	for (size_t i = 0; i < COUNT(errors); i++)
		if (errors[i].darwin == error)
			return strerror(errors[i].native);
	return strerror(error);
}
