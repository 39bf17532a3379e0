use reenact_bundle_format::Failure;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an action did not happen. The browser's errors stay typed, since some only mean "look again".
#[derive(Debug, Clone)]
pub enum Error {
    Browser(reenact_browser::Error),
    Failed(Failure),
}

impl From<reenact_browser::Error> for Error {
    fn from(error: reenact_browser::Error) -> Self {
        Self::Browser(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Browser(error) => error.into(),
            Error::Failed(failure) => failure,
        }
    }
}
