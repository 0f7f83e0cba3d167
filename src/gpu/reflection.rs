//! Shader reflection for tests: reads a shader's structs and constants, to compare them with the host's.

use naga::{Expression, Literal, Module, TypeInner};

pub(crate) fn parse(source: &str) -> Module {
    naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
}

/// A struct's size, and its members' names and offsets.
pub(crate) fn layout(module: &Module, name: &str) -> (usize, Vec<(String, usize)>) {
    match module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).map(|(_, ty)| &ty.inner) {
        Some(TypeInner::Struct { members, span }) => (
            *span as usize,
            members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect(),
        ),
        _ => panic!("there is no struct {name}"),
    }
}

pub(crate) fn constant(module: &Module, name: &str) -> f64 {
    let (_, constant) =
        module.constants.iter().find(|(_, constant)| constant.name.as_deref() == Some(name)).unwrap();
    match module.global_expressions[constant.init] {
        Expression::Literal(Literal::F32(value)) => value.into(),
        Expression::Literal(Literal::I32(value)) => value.into(),
        Expression::Literal(Literal::U32(value)) => value.into(),
        ref other => panic!("{name} is {other:?}"),
    }
}
