//! Holds `web/src/api/types.ts` to the Rust types. With `SAMOVAR_UPDATE=1`, the test rewrites it.

use std::collections::BTreeMap;
use std::{env, fs};

use ts_rs::{Config, TS, TypeVisitor};

use crate::*;

pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    calls: BTreeMap<&'static str, String>,
}

impl Declarations {
    pub fn call<C: Call<Reply: TS> + TS>(&mut self) {
        self.visit::<C>();
        self.visit::<C::Reply>();
        let (request, reply) = (C::name(&self.config), C::Reply::name(&self.config));
        self.calls.insert(C::NAME, format!("  {:?}: {{ request: {request}; reply: {reply} }};\n", C::NAME));
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + ?Sized + 'static>(&mut self) {
        // Only a named type has a path, and a declaration.
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            match self.types.insert(T::ident(&self.config), declaration.clone()) {
                Some(other) => return assert_eq!(other, declaration, "two types have one name"),
                None => T::visit_dependencies(self),
            }
        }
        T::visit_generics(self);
    }
}

#[test]
fn the_page_has_the_servers_types() {
    let config = Config::new().with_large_int("number");
    let mut all = Declarations { config, types: BTreeMap::new(), calls: BTreeMap::new() };
    all.visit::<Failure>();
    let modules = [
        analysis::declare,
        catalog::declare,
        databases::declare,
        documents::declare,
        inference::declare,
        preview::declare,
        runs::declare,
        scripts::declare,
        workspace::declare,
    ];
    modules.iter().for_each(|add| add(&mut all));

    let (types, calls): (String, String) = (all.types.into_values().collect(), all.calls.into_values().collect());
    let heading = "// Generated from designer/api by `SAMOVAR_UPDATE=1 cargo test -p samovar-designer-api`.";
    let text = format!("{heading}\n\n{types}export interface Calls {{\n{calls}}}\n");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/src/api/types.ts");
    if env::var_os("SAMOVAR_UPDATE").is_some() {
        fs::write(path, &text).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == text, "{path} is out of date; its first line says how to write it");
}
