//! The two kinds of pointer that cross the ABI: to an object, and to a run of items such as text.

use std::marker::PhantomData;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// A pointer to an object of either side. The header says for each one how long it is valid.
#[repr(transparent)]
pub struct Handle<T>(*const T);

// SAFETY: the header says which threads may use each object, and the types that keep a handle follow it.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    pub const NULL: Self = Self(std::ptr::null());

    /// Moves `object` to the heap, where it stays until [`take`](Self::take).
    pub fn new(object: T) -> Self {
        Self(Box::into_raw(Box::new(object)))
    }

    /// Points to `object` for the length of one call.
    pub fn lend(object: &T) -> Self {
        Self(object)
    }

    pub fn from_raw(pointer: *const T) -> Self {
        Self(pointer)
    }

    pub fn as_ptr(self) -> *const T {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The same table as the other side sees it, without the state at its end.
    pub fn erased<U>(self) -> Handle<U> {
        Handle(self.0.cast())
    }

    /// # Safety
    ///
    /// The handle must come from [`new`](Self::new), and not be used again.
    pub unsafe fn take(self) -> T {
        // SAFETY: `new` made it from a box, which the caller gives up.
        *unsafe { Box::from_raw(self.0.cast_mut()) }
    }

    /// Refuses a struct of the other side, named `what` in the header, that lacks members.
    pub fn checked(self, what: &str) -> Result<Self> {
        self.stated_size(what, size_of::<T>()).map(|_| self)
    }

    /// As [`checked`](Self::checked), for a struct that has grown since it had `least` bytes. One of an earlier version
    /// gives a copy that lasts for ever, with zeros for what it lacks.
    ///
    /// # Safety
    ///
    /// Zeros must be valid for each member past `least`.
    pub unsafe fn padded(self, what: &str, least: usize) -> Result<Self> {
        let size = self.stated_size(what, least)?;
        if size >= size_of::<T>() {
            return Ok(self);
        }
        let mut copy = Box::<T>::new_zeroed();
        // SAFETY: both have that many bytes, which are whole members, and the caller vouches for the zeros after them.
        unsafe {
            copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(self.0.cast(), size - size % align_of::<T>());
            Ok(Self(Box::into_raw(copy.assume_init())))
        }
    }

    fn stated_size(self, what: &str, needed: usize) -> Result<usize> {
        if self.is_null() {
            return Err(Error::new(format!("the plugin gave a null pointer for a {what}")));
        }
        // SAFETY: every such struct starts with its size.
        let size = unsafe { *self.0.cast::<usize>() };
        if size < needed {
            let message = format!("the plugin's {what} is too short: it has {size} bytes, and needs {needed}");
            return Err(Error::new(message).with_help(format!("set its `size` to sizeof({what})")));
        }
        Ok(size)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: a handle is used only while the header says that it is valid, and a plugin's only once `checked`.
        unsafe { &*self.0 }
    }
}

/// The `release` of every object that [`Handle::new`] made.
pub extern "C" fn release<T>(object: Handle<T>) {
    // SAFETY: the header lets an object be released once, as its last use.
    super::reply::quietly(|| drop(unsafe { object.take() }));
}

/// A pointer and a count. A null pointer stands for no items.
#[repr(C)]
pub struct List<'a, T> {
    data: *const T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it is a shared slice.
unsafe impl<T: Sync> Send for List<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for List<'_, T> {}

impl<'a, T> List<'a, T> {
    pub const NONE: Self = Self { data: std::ptr::null(), len: 0, borrow: PhantomData };

    pub fn new(items: &'a [T]) -> Self {
        Self { data: items.as_ptr(), len: items.len(), borrow: PhantomData }
    }

    pub fn items(&self) -> &'a [T] {
        // SAFETY: it was made from a slice, or by the other side under the same rules.
        if self.data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.len) } }
    }
}

/// `SamovarText`: UTF-8, or a path in the system's own bytes.
pub type Text<'a> = List<'a, u8>;

impl<'a> Text<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::new(text.as_bytes())
    }

    pub fn of_path(path: &'a Path) -> Self {
        Self::new(path.as_os_str().as_encoded_bytes())
    }

    pub fn string(&self) -> String {
        String::from_utf8_lossy(self.items()).into_owned()
    }

    #[cfg(unix)]
    pub fn path(&self) -> PathBuf {
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(self.items()).into()
    }

    #[cfg(not(unix))]
    pub fn path(&self) -> PathBuf {
        self.string().into()
    }

    /// Reads JSON, where `what` names it for the error.
    pub fn parse<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        serde_json::from_slice(self.items()).map_err(|cause| invalid(what, &cause))
    }
}

pub fn invalid(what: &str, cause: &serde_json::Error) -> Error {
    Error::new(format!("the JSON of the plugin's {what} is not valid: {cause}"))
}

pub fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::new)
}
