//! On macOS, leaves Python's symbols for the interpreter to supply, also where maturin does not run the
//! build.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
