//! One call into the library, which another thread can follow and cancel.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use ridgelight::Position;
use ridgelight::cli::{self, host};

use crate::array::height_array;
use crate::errors::{exception_for, exception_for_panic};

#[pyclass(frozen, module = "ridgelight._native")]
pub struct Call(pub cli::Call);

#[pyclass(frozen, module = "ridgelight._native")]
pub struct OpenTerrain(pub Arc<cli::OpenTerrain>);

#[derive(FromPyObject)]
enum Places<'py> {
    Pairs(PyReadonlyArray2<'py, f64>),
    Texts(Vec<String>),
}

impl Call {
    /// Runs `work` as this call, without the GIL.
    pub fn detach<T: Send>(
        &self,
        py: Python<'_>,
        terrain: Option<&OpenTerrain>,
        work: impl FnOnce() -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        let terrain = terrain.map(|terrain| terrain.0.clone());
        let outcome = py.detach(|| self.0.enter(terrain, || catch_unwind(AssertUnwindSafe(work))));
        outcome.map_err(exception_for_panic)?.map_err(exception_for)
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(shows_progress: bool) -> Self {
        let mut call = cli::Call::default();
        call.shows_progress = shows_progress;
        Self(call)
    }

    fn cancel(&self) {
        self.0.monitor.cancel();
    }

    /// What it is doing, and the share of that which is done.
    fn progress(&self) -> (&'static str, Option<f64>) {
        (self.0.doing(), self.0.monitor.share_done())
    }

    fn take_notices(&self) -> Vec<String> {
        self.0.take_notices()
    }

    fn open(&self, py: Python<'_>, words: Vec<OsString>) -> PyResult<OpenTerrain> {
        self.detach(py, None, || Ok(OpenTerrain(Arc::new(host::open(&words)?))))
    }

    fn heights<'py>(
        &self,
        py: Python<'py>,
        terrain: &OpenTerrain,
        places: Places<'py>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let positions: ridgelight::Result<Vec<_>> = match places {
            Places::Pairs(pairs) => {
                Ok(pairs.as_slice()?.as_chunks().0.iter().map(|&[x, y]| Position::Xy(x, y)).collect())
            }
            Places::Texts(texts) => texts.iter().map(|text| text.parse()).collect(),
        };
        Ok(self.detach(py, None, || host::heights_m(&terrain.0, &positions?))?.into_pyarray(py))
    }

    fn import_array(
        &self,
        array: &Bound<'_, PyAny>,
        words: Vec<OsString>,
        output: Option<PathBuf>,
    ) -> PyResult<PathBuf> {
        let (py, failure) = (array.py(), Arc::new(OnceLock::new()));
        let array = height_array(array, failure.clone())?;
        let built = self.detach(py, None, || host::import_array(&array, &words, output.as_deref()));
        built.map_err(|error| failure.get().map_or(error, |first| first.clone_ref(py)))
    }
}

#[pymethods]
impl OpenTerrain {
    /// They are text, since `pathlib` would spoil a URL.
    #[getter]
    fn inputs(&self) -> Vec<OsString> {
        self.0.inputs().into_iter().map(PathBuf::into_os_string).collect()
    }

    #[getter]
    fn pyramid(&self) -> Option<&Path> {
        self.0.pyramid()
    }

    #[getter]
    fn info(&self) -> Option<String> {
        host::info_of(&self.0).map(|info| info.to_string())
    }
}
