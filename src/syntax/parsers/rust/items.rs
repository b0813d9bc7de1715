//! Lists Rust's items.
//!
//! A syntax tree does not say where an item starts and ends, so they are parsed one at a time.

use std::ops::Range;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, ImplItem, Item, ItemImpl, Meta, TraitItem, Type};

use crate::syntax::outline::Attachment;
use crate::syntax::{Definition, Outline, SymbolKind};

/// What a list of items is in.
#[derive(Clone, Copy)]
enum Scope {
    Module,
    Impl,
    Trait,
}

/// What an item defines.
struct Named {
    name: String,
    kind: SymbolKind,
    /// The type that an `impl` block is for.
    own_type: Option<String>,
    /// What its last braces hold, if that is items.
    members: Option<Scope>,
}

pub(super) fn outline(text: &str, tokens: TokenStream) -> syn::Result<Outline> {
    let mut lister = Lister { text, outline: Outline::default() };
    lister.outline.strings = strings(tokens.clone());
    lister.list(tokens, Scope::Module, None)?;
    Ok(lister.outline)
}

/// Lists the literals that span lines.
fn strings(tokens: TokenStream) -> Vec<Range<usize>> {
    let within = |token| match token {
        TokenTree::Group(group) => strings(group.stream()),
        TokenTree::Literal(it) if it.to_string().contains('\n') => vec![it.span().byte_range()],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}

struct Lister<'a> {
    text: &'a str,
    outline: Outline,
}

impl Lister<'_> {
    fn list(
        &mut self,
        tokens: TokenStream,
        scope: Scope,
        parent: Option<usize>,
    ) -> syn::Result<()> {
        let all = |input: ParseStream<'_>| {
            input.call(Attribute::parse_inner)?;
            while !input.is_empty() {
                self.item(input, scope, parent)?;
            }
            Ok(())
        };
        all.parse2(tokens)
    }

    fn item(
        &mut self,
        input: ParseStream<'_>,
        scope: Scope,
        parent: Option<usize>,
    ) -> syn::Result<()> {
        let head = input.fork();
        let attributes = head.call(Attribute::parse_outer)?;
        let Some(named) = self.named(input, scope)? else { return Ok(()) };
        let tokens = std::iter::successors(head.cursor().token_tree(), |(_, next)| {
            next.token_tree().filter(|_| *next < input.cursor())
        });
        let Some((last, _)) = tokens.last() else { return Ok(()) };

        let range = head.span().byte_range().start..last.span().byte_range().end;
        let mut definition = Definition::new(&named.name, named.kind, parent, range);
        named.own_type.inspect(|own_type| definition.add_alias(own_type));
        definition.attachments.extend(attributes.iter().map(|attribute| Attachment {
            range: attribute.pound_token.span.byte_range().start
                ..attribute.bracket_token.span.join().byte_range().end,
            is_doc: matches!(&attribute.meta, Meta::NameValue(it) if it.path.is_ident("doc")),
        }));
        match (self.outline.add(definition), named.members, last) {
            (Some(index), Some(scope), TokenTree::Group(body))
                if body.delimiter() == Delimiter::Brace =>
            {
                self.list(body.stream(), scope, Some(index))
            }
            _ => Ok(()),
        }
    }

    /// Parses one item, and says what it defines.
    fn named(&self, input: ParseStream<'_>, scope: Scope) -> syn::Result<Option<Named>> {
        use SymbolKind::{Function, Module, Type, Variable};
        let (name, kind, members): (Ident, _, _) = match scope {
            Scope::Module => match input.parse()? {
                Item::Fn(it) => (it.sig.ident, Function, None),
                Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => (name, Function, None),
                Item::Struct(it) => (it.ident, Type, None),
                Item::Enum(it) => (it.ident, Type, None),
                Item::Union(it) => (it.ident, Type, None),
                Item::Type(it) => (it.ident, Type, None),
                Item::Trait(it) => (it.ident, Type, Some(Scope::Trait)),
                Item::Const(it) => (it.ident, Variable, None),
                Item::Static(it) => (it.ident, Variable, None),
                Item::Mod(it) => (it.ident, Module, Some(Scope::Module)),
                Item::Impl(it) => return Ok(Some(self.impl_block(&it))),
                _ => return Ok(None),
            },
            Scope::Impl => match input.parse()? {
                ImplItem::Fn(it) => (it.sig.ident, Function, None),
                ImplItem::Type(it) => (it.ident, Type, None),
                ImplItem::Const(it) => (it.ident, Variable, None),
                _ => return Ok(None),
            },
            Scope::Trait => match input.parse()? {
                TraitItem::Fn(it) => (it.sig.ident, Function, None),
                TraitItem::Type(it) => (it.ident, Type, None),
                TraitItem::Const(it) => (it.ident, Variable, None),
                _ => return Ok(None),
            },
        };
        Ok(Some(Named { name: name.to_string(), kind, own_type: None, members }))
    }

    /// Names the block by its header, less the generic parameters and the `where` clause.
    fn impl_block(&self, block: &ItemImpl) -> Named {
        let generics = &block.generics;
        let before = generics.gt_token.as_ref().map_or(block.impl_token.span, |gt| gt.span);
        let clause = generics.where_clause.as_ref().map(|clause| clause.where_token.span);
        let after = clause.unwrap_or(block.brace_token.span.open());
        let header = self.text.get(before.byte_range().end..after.byte_range().start);
        let words = ["impl"].into_iter().chain(header.unwrap_or_default().split_whitespace());

        let mut own_type = &*block.self_ty;
        while let Type::Reference(reference) = own_type {
            own_type = &reference.elem;
        }
        let own_type = match own_type {
            Type::Path(it) => it.path.segments.last().map(|last| last.ident.to_string()),
            _ => None,
        };
        let name = Vec::from_iter(words).join(" ");
        Named { name, kind: SymbolKind::Impl, own_type, members: Some(Scope::Impl) }
    }
}
