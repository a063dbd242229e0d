//! The `script` step. The language itself is in `samovar-expr`.

use samovar_expr::Script;
use samovar_plugin_api::{Category, Example, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Runs a Rhai script for each row, to compute fields, to skip, emit or reject rows, and to keep state.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ScriptStep {
    #[serde(flatten)]
    script: Script,
}

impl Step for ScriptStep {
    const TYPE: &'static str = "script";
    const CATEGORY: Category = Category::Scripting;

    fn examples() -> Vec<Example> {
        let greeting = Example::new(
            "Each top-level `let` becomes a field, and an assignment replaces one.",
            r#"
            script = '''
            name = name ?? "stranger";
            let greeting = `Hello, ${name}!`;
            '''
            "#,
        );
        let sums = Example::new(
            "With `outputs`, the other variables stay local. `skip()` drops a row.",
            r#"
            script = '''
            if row["Last number"] == () { skip(); }
            let sum = 0;
            for n in 1..=row["Last number"] { sum += n; }
            let mean = sum * 1.0 / row["Last number"];
            '''
            outputs = [{ name = "mean", mask = "0.00" }]
            "#,
        );
        let balance = Example::new(
            "The variables of `start` last from row to row, and `end` can `emit()` rows of its own.",
            r#"
            start = 'let total = 0;'
            script = 'total += amount; let balance = total;'
            end = 'item = "all"; amount = total; emit();'
            "#,
        );
        vec![
            greeting
                .given("id|name\n1|Ada\n2|")
                .gives("id|name|greeting\n1|Ada|Hello, Ada!\n2|stranger|Hello, stranger!"),
            sums.given("id|Last number: Integer\na|4\nb|\nc|9").gives("id|Last number|mean\na|4|2.50\nc|9|5.00"),
            balance.given("item|amount: Integer\na|4\nb|3").gives("item|amount|balance\na|4|4\nb|3|7\nall|7|"),
        ]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        Ok(self.script.compile(planner)?.into_plan())
    }
}
