//! Lists the definitions in JavaScript and TypeScript.

use std::ops::Range;

use oxc_ast::ast::{
    ArrowFunctionBody, Class, ClassElement, Declaration, Decorator, ExportDefaultDeclarationKind,
    Expression, Function, ObjectPropertyKind, Program, PropertyKey, Statement,
    TSInterfaceDeclaration, TSNamespaceDeclarationBody, TSSignature,
};
use oxc_span::{GetSpan, Span};

use crate::syntax::outline::Attachment;
use crate::syntax::{Definition, Outline, SymbolKind};

pub(super) fn outline(program: &Program<'_>) -> Outline {
    let mut lister = Lister { program, outline: Outline::default(), parent: None };
    lister.statements(&program.body);
    lister.outline
}

/// What a name is given to.
#[derive(Clone, Copy)]
enum Value<'a> {
    Function(&'a [Statement<'a>]),
    Class(&'a Class<'a>),
    Interface(&'a TSInterfaceDeclaration<'a>),
    Object(&'a [ObjectPropertyKind<'a>]),
    Namespace(&'a [Statement<'a>]),
    /// Something with no members.
    Plain(SymbolKind),
}

impl<'a> Value<'a> {
    fn of(expression: Option<&'a Expression<'a>>) -> Self {
        match expression.map(Expression::get_inner_expression) {
            Some(Expression::FunctionExpression(function)) => Self::function(function),
            Some(Expression::ArrowFunctionExpression(arrow)) => match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => Self::Function(&body.statements),
                _ => Self::Function(&[]),
            },
            Some(Expression::ClassExpression(class)) => Self::Class(class),
            Some(Expression::ObjectExpression(object)) => Self::Object(&object.properties),
            // A function in a wrapper, as in `useCallback(() => {})`.
            Some(Expression::CallExpression(call)) => {
                let first = call.arguments.first().and_then(|first| first.as_expression());
                Self::of(first.filter(|first| first.is_function()))
            }
            _ => Self::Plain(SymbolKind::Variable),
        }
    }

    fn function(function: &'a Function<'a>) -> Self {
        Self::Function(function.body.as_ref().map_or(&[], |body| &body.statements))
    }

    fn kind(self) -> SymbolKind {
        match self {
            Self::Function(_) => SymbolKind::Function,
            Self::Class(_) | Self::Interface(_) => SymbolKind::Type,
            Self::Object(_) => SymbolKind::Variable,
            Self::Namespace(_) => SymbolKind::Module,
            Self::Plain(kind) => kind,
        }
    }
}

struct Lister<'a> {
    program: &'a Program<'a>,
    outline: Outline,
    parent: Option<usize>,
}

fn range_of(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl<'a> Lister<'a> {
    fn statements(&mut self, statements: &'a [Statement<'a>]) {
        for statement in statements {
            let Some((name, value)) = self.defined_by(statement) else { continue };
            let in_function =
                |index: usize| self.outline.definitions[index].kind == SymbolKind::Function;
            if value.kind() == SymbolKind::Variable && self.parent.is_some_and(in_function) {
                continue;
            }
            let decorators = match value {
                Value::Class(class) if !class.is_expression() => &class.decorators[..],
                _ => &[],
            };
            self.define(name, statement.span(), decorators, value);
        }
    }

    fn defined_by(&self, statement: &'a Statement<'a>) -> Option<(&'a str, Value<'a>)> {
        use ExportDefaultDeclarationKind as Exported;
        match statement {
            Statement::ExportDeclaration(export) => declared_by(&export.declaration),
            Statement::ExportDefaultDeclaration(export) => {
                let (id, value) = match &export.declaration {
                    Exported::FunctionDeclaration(it) => (it.id.as_ref(), Value::function(it)),
                    Exported::ClassDeclaration(it) => (it.id.as_ref(), Value::Class(it)),
                    Exported::TSInterfaceDeclaration(it) => (Some(&it.id), Value::Interface(it)),
                    other => (None, Value::of(other.as_expression())),
                };
                Some((id.map_or("default", |id| id.name.as_str()), value))
            }
            // Such as `exports.clear = function () {}`.
            Statement::ExpressionStatement(statement) => {
                let Expression::AssignmentExpression(it) = &statement.expression else {
                    return None;
                };
                let name = it.left.span().source_text(self.program.source_text);
                Some((name, Value::of(Some(&it.right))))
                    .filter(|(_, value)| !matches!(value, Value::Plain(_)))
            }
            _ => declared_by(statement.as_declaration()?),
        }
    }

    fn define(&mut self, name: &str, span: Span, decorators: &[Decorator<'_>], value: Value<'a>) {
        let mut definition = Definition::new(name, value.kind(), self.parent, range_of(span));
        if let Some((owner, member)) = name.rsplit_once('.').filter(|(_, last)| !last.is_empty()) {
            definition.add_alias(member);
            definition.add_alias(&format!("{}.{member}", owner.trim_end_matches(".prototype")));
        }
        self.attach(&mut definition, decorators);
        let Some(index) = self.outline.add(definition) else { return };
        let outer = self.parent.replace(index);
        self.members(value);
        self.parent = outer;
    }

    fn members(&mut self, value: Value<'a>) {
        match value {
            Value::Function(body) | Value::Namespace(body) => self.statements(body),
            Value::Class(class) => class.body.body.iter().for_each(|element| match element {
                ClassElement::MethodDefinition(it) => {
                    self.member(&it.key, it.span, &it.decorators, Value::function(&it.value));
                }
                ClassElement::PropertyDefinition(it) => {
                    self.member(&it.key, it.span, &it.decorators, Value::of(it.value.as_ref()));
                }
                ClassElement::AccessorProperty(it) => {
                    self.member(&it.key, it.span, &it.decorators, Value::of(it.value.as_ref()));
                }
                _ => {}
            }),
            Value::Interface(interface) => interface.body.body.iter().for_each(|it| match it {
                TSSignature::TSMethodSignature(it) => {
                    self.member(&it.key, it.span, &[], Value::Function(&[]));
                }
                TSSignature::TSPropertySignature(it) => {
                    self.member(&it.key, it.span, &[], Value::of(None));
                }
                _ => {}
            }),
            Value::Object(properties) => {
                for property in properties.iter().filter_map(ObjectPropertyKind::as_property) {
                    match Value::of(Some(&property.value)) {
                        Value::Plain(_) => {}
                        value => self.member(&property.key, property.span, &[], value),
                    }
                }
            }
            Value::Plain(_) => {}
        }
    }

    fn member(
        &mut self,
        key: &PropertyKey<'_>,
        span: Span,
        decorators: &[Decorator<'_>],
        value: Value<'a>,
    ) {
        let written = key.span().source_text(self.program.source_text);
        self.define(&key.static_name().unwrap_or(written.into()), span, decorators, value);
    }

    /// Records the decorators and the `/** */` comment, and moves the range's start past them.
    fn attach(&self, definition: &mut Definition, decorators: &[Decorator<'_>]) {
        let (text, comments) = (self.program.source_text, &self.program.comments);
        let comment_from = |at: usize| comments.partition_point(|it| (it.span.start as usize) < at);
        for decorator in decorators {
            let range = range_of(decorator.span);
            // In `export @sealed class`, the decorator is within the range.
            if range.start <= definition.range.start {
                let after_spaces = |at: usize| text.len() - text[at..].trim_start().len();
                let mut start = after_spaces(range.end);
                for comment in &comments[comment_from(start)..] {
                    match range_of(comment.span) {
                        comment if comment.start == start => start = after_spaces(comment.end),
                        _ => break,
                    }
                }
                definition.range.start = start.max(definition.range.start);
            }
            definition.attachments.push(Attachment { range, is_doc: false });
        }
        // Other comments may stand between it and the definition, but no blank line.
        let (first, head) = (definition.start(), definition.range.start);
        let mut below = head;
        for comment in comments[..comment_from(head)].iter().rev() {
            let range = range_of(comment.span);
            if range.start < first {
                let gap = &text[range.end..below.min(first)];
                if !gap.trim_end().is_empty() || gap.matches('\n').count() > 1 {
                    break;
                }
            }
            below = range.start;
            if text[range.clone()].starts_with("/**") {
                let index = definition.attachments.partition_point(|it| it.range.start < below);
                let is_in_decorator =
                    definition.attachments[..index].last().is_some_and(|it| it.range.end > below);
                if !is_in_decorator {
                    return definition
                        .attachments
                        .insert(index, Attachment { range, is_doc: true });
                }
            }
        }
    }
}

fn declared_by<'a>(declaration: &'a Declaration<'a>) -> Option<(&'a str, Value<'a>)> {
    let (id, value) = match declaration {
        Declaration::FunctionDeclaration(it) => (it.id.as_ref()?, Value::function(it)),
        Declaration::ClassDeclaration(it) => (it.id.as_ref()?, Value::Class(it)),
        Declaration::TSInterfaceDeclaration(it) => (&it.id, Value::Interface(it)),
        Declaration::TSTypeAliasDeclaration(it) => (&it.id, Value::Plain(SymbolKind::Type)),
        Declaration::TSEnumDeclaration(it) => (&it.id, Value::Plain(SymbolKind::Type)),
        Declaration::TSNamespaceDeclaration(it) => match &it.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                (&it.id, Value::Namespace(&block.body))
            }
            _ => (&it.id, Value::Namespace(&[])),
        },
        // Replacing one name of `let a, b` would take the other with it.
        Declaration::VariableDeclaration(it) => match &it.declarations[..] {
            [only] => (only.id.get_binding_identifier()?, Value::of(only.init.as_ref())),
            _ => return None,
        },
        _ => return None,
    };
    Some((id.name.as_str(), value))
}
