//! Runs a command, and wraps its answer. Arrays are moved to NumPy or lent to it, and never copied.

use std::ffi::OsString;
use std::path::PathBuf;

use numpy::ndarray::ArrayView1;
use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use pyo3::{IntoPyObjectExt, PyClass};
use ridgelight::cli::{self, Answer, host};

use crate::call::{Call, OpenTerrain};

#[pyclass(frozen, get_all, module = "ridgelight._native")]
pub struct Table {
    csv: Py<PyBytes>,
    timezone: Option<String>,
}

#[pyclass(frozen, module = "ridgelight._native")]
pub struct Map(Box<cli::PlannedMap>);

#[pyclass(frozen, module = "ridgelight._native")]
pub struct Frames(Box<cli::PlannedFrames>);

#[pyclass(frozen, module = "ridgelight._native")]
pub struct Picture(cli::RenderedPicture);

#[pyclass(frozen, module = "ridgelight._native")]
pub struct Mesh(Box<cli::BuiltMesh>);

#[pyfunction]
pub fn run<'py>(
    py: Python<'py>,
    call: &Call,
    words: Vec<OsString>,
    terrain: Option<&OpenTerrain>,
) -> PyResult<Bound<'py, PyAny>> {
    let table = |timezone| Table { csv: PyBytes::new(py, &call.0.take_printed()).unbind(), timezone };
    match call.detach(py, terrain, || host::run(&words))? {
        Answer::Done => table(None).into_bound_py_any(py),
        Answer::Timed(timezone) => table(Some(timezone)).into_bound_py_any(py),
        Answer::Map(map) => Map(map).into_bound_py_any(py),
        Answer::Frames(frames) => Frames(frames).into_bound_py_any(py),
        Answer::Mesh(mesh) => Mesh(mesh).into_bound_py_any(py),
    }
}

/// Returns a flat, read-only array of `values`, which keeps their `owner` alive.
///
/// # Safety
///
/// `values` must be borrowed from `owner`, whose class must be frozen, so that they never move or change.
unsafe fn lend<'py, T: Element, O: PyClass>(values: &[T], owner: &Bound<'py, O>) -> Bound<'py, PyAny> {
    // SAFETY: the caller promises what this asks for.
    let array = unsafe { PyArray1::borrow_from_array(&ArrayView1::from(values), owner.clone().into_any()) };
    array.readwrite().make_nonwriteable();
    array.into_any()
}

#[pymethods]
impl Map {
    #[getter]
    fn description(&self) -> String {
        self.0.description().to_string()
    }

    fn values<'py>(
        &self,
        py: Python<'py>,
        call: &Call,
        window: [i64; 4],
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        Ok(call.detach(py, None, || self.0.values(window))?.into_pyarray(py))
    }
}

#[pymethods]
impl Frames {
    #[getter]
    fn times_s(&self) -> Vec<Option<f64>> {
        self.0.times_s()
    }

    fn render(
        &self,
        py: Python<'_>,
        call: &Call,
        start: usize,
        stop: usize,
        take: Py<PyAny>,
    ) -> PyResult<()> {
        let take =
            |number, picture| Ok(Python::attach(|py| take.call1(py, (number, Picture(picture))).map(drop))?);
        call.detach(py, None, || self.0.render(start..stop, take))
    }
}

#[pymethods]
impl Picture {
    #[getter]
    fn pixels<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let ((bytes, type_name, channels), picture) = (this.get().0.samples(), &this.get().0.picture);
        let shape = [picture.height() as usize, picture.width() as usize, channels];
        // SAFETY: the bytes are this picture's.
        let samples = unsafe { lend(bytes, this) }.call_method1("view", (type_name,))?;
        samples.call_method1("reshape", (&shape[..if channels == 1 { 2 } else { 3 }],))
    }

    #[getter]
    fn layers<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyDict>> {
        let (layers, height) = (PyDict::new(this.py()), this.get().0.picture.height());
        for (name, values) in this.get().0.layers() {
            // SAFETY: the values are this picture's.
            layers.set_item(name, unsafe { lend(values, this) }.call_method1("reshape", (height, -1))?)?;
        }
        Ok(layers)
    }

    #[getter]
    fn placement(&self) -> Option<String> {
        self.0.placement().map(|placement| placement.to_string())
    }

    fn to_png(&self, py: Python<'_>, call: &Call) -> PyResult<Vec<u8>> {
        let mut png = Vec::new();
        call.detach(py, None, || Ok(self.0.picture.write_png(&mut png)?)).map(|()| png)
    }

    fn save(&self, py: Python<'_>, call: &Call, path: PathBuf) -> PyResult<()> {
        call.detach(py, None, || self.0.save(&path))
    }
}

#[pymethods]
impl Mesh {
    /// Its positions, normals, texture coordinates and triangles, each as a flat array.
    #[getter]
    fn arrays<'py>(this: &Bound<'py, Self>) -> [Bound<'py, PyAny>; 4] {
        let mesh = &this.get().0.mesh;
        // SAFETY: all four are this mesh's.
        unsafe {
            [
                lend(mesh.positions().as_flattened(), this),
                lend(mesh.normals().as_flattened(), this),
                lend(mesh.uvs().as_flattened(), this),
                lend(mesh.triangles().as_flattened(), this),
            ]
        }
    }

    #[getter]
    fn description(&self) -> String {
        self.0.description().to_string()
    }

    fn save(&self, py: Python<'_>, call: &Call, path: PathBuf) -> PyResult<()> {
        call.detach(py, None, || self.0.save(&path))
    }
}
