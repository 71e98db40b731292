//! Every way a dashboard request can fail, in words for a designer.

use axum::http::StatusCode;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("There is no such page.")]
    NotFound,
    #[error("{0}")]
    BadRequest(String),
    #[error("This game has no events yet.")]
    NoEvents,
    /// A fair question that the data has no answer to.
    #[error("{0}")]
    NoAnswer(String),
    #[error("{0}")]
    Database(String),
    #[error("{0}")]
    Internal(String),
}

impl Failure {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::NotFound | Self::NoEvents | Self::NoAnswer(_) => StatusCode::NOT_FOUND,
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::Database(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl From<playheat_analyze::Error> for Failure {
    fn from(error: playheat_analyze::Error) -> Self {
        use playheat_analyze::Error::{AllExcluded, NoEvents, NothingSelected, UnknownBuild, UnknownKey};
        match error {
            NoEvents => Self::NoEvents,
            NothingSelected(_) => Self::NoAnswer("No events match these filters.".into()),
            AllExcluded(_) => Self::NoAnswer(
                "Every event so far is from an editor, or left out by `exclude` in the settings. Pick editor: true to see an editor's.".into(),
            ),
            UnknownBuild { build, .. } => Self::NoAnswer(format!("Nobody played build {build} within these filters.")),
            UnknownKey { key, .. } => Self::NoAnswer(format!("No event has {key}.")),
            playheat_analyze::Error::Store(error) => error.into(),
            other => Self::Internal(other.to_string()),
        }
    }
}

impl From<playheat_store::Error> for Failure {
    fn from(error: playheat_store::Error) -> Self {
        Self::Database(format!("The database is not available: {error}"))
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Internal(error.to_string())
    }
}
