use proc_macro::TokenStream;

#[proc_macro]
pub fn seven(_: TokenStream) -> TokenStream {
    helper::shared().to_string().parse().unwrap()
}
