//! Cuts a shader down to the code that one kernel can reach, given the values of its `override`s.
//!
//! A driver would remove the rest too, but Mesa first inlines and optimises all of it. It does that on every
//! run, even if the compiled kernel is in its cache, and that time is a large part of a single picture's.

use rustc_hash::FxHashMap;
use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::compact::{KeepUnused, compact};
use wgpu::naga::valid::ModuleInfo;
use wgpu::naga::{
    Arena, BinaryOperator, Block, Constant, Expression, Function, Handle, Literal, LocalVariable, Module,
    ShaderStage, Statement, UnaryOperator,
};

use crate::{Error, Result};

/// Returns `module` with only the entry point `entry`, and without the branches that `constants` rule out.
pub(super) fn specialize(
    module: &Module,
    info: &ModuleInfo,
    entry: &str,
    constants: &[(&str, f64)],
) -> Result<Module> {
    let constants = constants.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    let (module, _) = process_overrides(module, info, Some((ShaderStage::Compute, entry)), &constants)
        .map_err(|error| Error::Device(format!("the shader {entry} cannot be specialised: {error}")))?;
    let mut module = module.into_owned();

    let mut known = Known::default();
    for (handle, constant) in module.constants.iter() {
        if let Expression::Literal(Literal::Bool(value)) = module.global_expressions[constant.init] {
            known.constants.insert(handle, value);
        }
    }
    // A function comes after all that it calls.
    for (handle, function) in module.functions.iter_mut() {
        let result = known.prune_function(function);
        known.results.extend(result.map(|value| (handle, value)));
    }
    for entry in &mut module.entry_points {
        known.prune_function(&mut entry.function);
    }
    compact(&mut module, KeepUnused::No);
    Ok(module)
}

/// The booleans whose values are known.
#[derive(Default)]
struct Known {
    constants: FxHashMap<Handle<Constant>, bool>,
    results: FxHashMap<Handle<Function>, bool>,
    /// The loads of the current function that gave a known value.
    loads: FxHashMap<Handle<Expression>, bool>,
    /// The variable and the value of a store, if it was the last statement. naga turns `a && b` into a branch
    /// that ends with a store, followed by a load.
    last_store: Option<(Handle<LocalVariable>, bool)>,
}

impl Known {
    /// Returns the function's result, if that is a known boolean.
    fn prune_function(&mut self, function: &mut Function) -> Option<bool> {
        (self.loads, self.last_store) = Default::default();
        // A name would keep an expression of a removed branch alive.
        function.named_expressions.clear();
        function.body = self.prune(&function.expressions, std::mem::take(&mut function.body), true);
        let is_straight = function.body.iter().all(|statement| {
            matches!(statement, Statement::Emit(_) | Statement::Store { .. } | Statement::Return { .. })
        });
        match function.body.last() {
            Some(&Statement::Return { value }) if is_straight => self.value_of(&function.expressions, value?),
            _ => None,
        }
    }

    /// `may_truncate` allows the removal of all that follows a `return`. A loop's body cannot be cut so,
    /// because its `continuing` block may use its expressions.
    fn prune(&mut self, expressions: &Arena<Expression>, block: Block, may_truncate: bool) -> Block {
        let mut kept = Block::new();
        for (mut statement, span) in block.span_into_iter() {
            let last_store = self.last_store.take();
            match &mut statement {
                Statement::If { condition, accept, reject } => {
                    if let Some(value) = self.value_of(expressions, *condition) {
                        let taken = std::mem::take(if value { accept } else { reject });
                        kept.extend_block(self.prune(expressions, taken, may_truncate));
                        if may_truncate && matches!(kept.last(), Some(Statement::Return { .. })) {
                            break;
                        }
                        continue;
                    }
                    self.prune_nested(expressions, [accept, reject], may_truncate);
                }
                Statement::Loop { body, continuing, .. } => {
                    self.prune_nested(expressions, [body, continuing], false)
                }
                Statement::Block(inner) => self.prune_nested(expressions, [inner], may_truncate),
                &mut Statement::Store { pointer, value } => {
                    self.last_store = local_at(expressions, pointer).zip(self.value_of(expressions, value));
                }
                Statement::Emit(range) => {
                    for load in range.clone() {
                        if let (&Expression::Load { pointer }, Some((local, value))) =
                            (&expressions[load], last_store)
                            && local_at(expressions, pointer) == Some(local)
                        {
                            self.loads.insert(load, value);
                        }
                    }
                    self.last_store = last_store;
                }
                _ => {}
            }
            kept.push(statement, span);
        }
        kept
    }

    fn prune_nested<const N: usize>(
        &mut self,
        expressions: &Arena<Expression>,
        blocks: [&mut Block; N],
        may_truncate: bool,
    ) {
        for block in blocks {
            *block = self.prune(expressions, std::mem::take(block), may_truncate);
            self.last_store = None;
        }
    }

    fn value_of(&self, expressions: &Arena<Expression>, expression: Handle<Expression>) -> Option<bool> {
        match expressions[expression] {
            Expression::Literal(Literal::Bool(value)) => Some(value),
            Expression::Constant(constant) => self.constants.get(&constant).copied(),
            Expression::CallResult(function) => self.results.get(&function).copied(),
            Expression::Load { .. } => self.loads.get(&expression).copied(),
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                self.value_of(expressions, expr).map(|value| !value)
            }
            Expression::Binary {
                op: op @ (BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr),
                left,
                right,
            } => {
                let deciding = op == BinaryOperator::LogicalOr;
                match [left, right].map(|side| self.value_of(expressions, side)) {
                    sides if sides.contains(&Some(deciding)) => Some(deciding),
                    [left, right] => left.and(right),
                }
            }
            _ => None,
        }
    }
}

fn local_at(expressions: &Arena<Expression>, pointer: Handle<Expression>) -> Option<Handle<LocalVariable>> {
    if let Expression::LocalVariable(local) = expressions[pointer] { Some(local) } else { None }
}

#[cfg(test)]
mod tests {
    use wgpu::naga::front::wgsl::parse_str;
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    const SOURCE: &str = "
        override IS_ON = false;
        @group(0) @binding(0) var<storage, read_write> cell: u32;
        fn is_active() -> bool { return IS_ON && cell > 1u; }
        fn if_on() { cell++; }
        fn if_off() { cell--; }
        fn if_active() { cell *= 2u; }
        fn if_either() { cell *= 3u; }
        fn after_return() { cell *= 5u; }
        @compute @workgroup_size(1) fn main() {
            if IS_ON { if_on(); } else { if_off(); }
            while cell < 9u { if is_active() { if_active(); } }
            var is_wanted = IS_ON;
            if cell == 4u { is_wanted = true; }
            if is_wanted || IS_ON { if_either(); }
            if !IS_ON { return; }
            after_return();
        }";

    #[test]
    fn only_the_functions_that_can_be_reached_are_left() {
        let validate = |module: &Module| {
            Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(module).unwrap()
        };
        let module = parse_str(SOURCE).unwrap();
        let [off, on] = [0.0, 1.0].map(|value| {
            let special = specialize(&module, &validate(&module), "main", &[("IS_ON", value)]).unwrap();
            validate(&special);
            let mut names =
                Vec::from_iter(special.functions.iter().filter_map(|(_, function)| function.name.clone()));
            names.sort();
            names
        });
        assert_eq!(off, ["if_either", "if_off", "is_active"]);
        assert_eq!(on, ["after_return", "if_active", "if_either", "if_on", "is_active"]);
    }
}
