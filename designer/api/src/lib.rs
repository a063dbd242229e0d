//! What the designer's page and its server say to each other. The page's types are generated from these.
//!
//! Each call is a `POST /api/NAME` with its request as JSON. It answers with its reply, or with a [`Failure`] under an
//! error status. The server keeps no open documents: a call that needs one carries it.

mod analysis;
mod catalog;
mod databases;
mod documents;
mod drawing;
mod failure;
mod inference;
mod preview;
mod runs;
mod scripts;
#[cfg(test)]
mod typescript;
mod workspace;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::{analysis::*, catalog::*, databases::*, documents::*, drawing::*, failure::*};
pub use self::{inference::*, preview::*, runs::*, scripts::*, workspace::*};

/// A request, and what answers it.
pub trait Call: DeserializeOwned + Send + 'static {
    const NAME: &'static str;
    type Reply: Serialize + Send + 'static;
}

/// Declares a module's calls, as `"name": Request => Reply`.
macro_rules! calls {
    ($($name:literal: $request:ty => $reply:ty,)*) => {
        $(impl crate::Call for $request {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })*

        #[cfg(test)]
        pub(crate) fn declare(_all: &mut crate::typescript::Declarations) {
            $(_all.call::<$request>();)*
        }
    };
}
use calls;
