//! The steps that set, map and check the values of fields of any type.

mod changes;
pub mod if_null;
pub mod null_if;
pub mod set_constant;
pub mod set_from_field;
pub mod validator;
pub mod value_mapper;
mod value_set;
