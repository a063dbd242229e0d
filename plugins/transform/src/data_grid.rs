//! Rows that are written in the pipeline itself.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Category, Error, Example, FinishedRows, Layout, MainInput, Plan, Planner, Result, Step, Type,
};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::{Conversions, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::literal::{Literal, LiteralReader, untrimmed_field};

/// Gives the rows that are written in its options, such as a small lookup table or test data.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DataGrid {
    /// The columns.
    fields: Vec<GridField>,
    /// The rows, each a list of cells in the order of `fields`. A cell that is empty or missing is null. A cell of only
    /// spaces is an empty string in a String column, and null in any other.
    #[serde(default)]
    #[schemars(extend("format" = "rows:fields"))]
    rows: Vec<Vec<Literal>>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct GridField {
    #[serde(flatten)]
    field: DeclaredField,
    /// Take every cell of this column for one of only spaces, whatever it holds.
    #[serde(default)]
    blank: bool,
}

impl Step for DataGrid {
    const TYPE: &'static str = "data-grid";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["DataGrid"];
    const MAIN_INPUT: MainInput = MainInput::None;

    fn examples() -> Vec<Example> {
        let config = r#"
            fields = [
                { name = "tea" },
                { name = "price", type = "number", mask = "0.00" },
                { name = "picked", type = "date", mask = "yyyy-MM-dd" },
            ]
            rows = [["Assam", 4.5, "2024-06-01"], ["Sencha", "7.25", ""]]
        "#;
        vec![
            Example::new("Cells are text or TOML's own numbers.", config)
                .gives("tea|price|picked\nAssam|4.50|2024-06-01\nSencha|7.25|"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let named = step.all("fields/field").filter(|field| field.text("name").is_some());
        let grid_field =
            |field: &Element| Ok(GridField { field: untrimmed_field(field)?, blank: field.flag("set_empty_string") });
        let fields: Vec<_> = named.map(grid_field).collect::<Result<_>>()?;
        let cells =
            |line: &Element| line.all("item").take(fields.len()).map(|item| Literal::Text(item.text.clone())).collect();
        let conversions = Conversions::of_kettle_step(fields.iter().map(|column| column.field.kind));
        Ok(Self { rows: step.all("data/line").map(cells).collect(), fields, conversions })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let width = self.fields.len();
        if let Some((index, row)) = self.rows.iter().enumerate().find(|(_, row)| row.len() > width) {
            let error = Error::new(format!("row {} has {} cells, but there are {width} fields", index + 1, row.len()));
            planner.note::<()>(Err(error.with_key(format!("rows[{index}]"))));
        }
        let columns = planner.each(0..width, |_, index| self.column(index))?;
        let mut layout = Layout::default();
        for column in &self.fields {
            layout.make(column.field.field());
        }
        let grid = FinishedRows::new(columns.into_iter().map(Some).collect(), self.rows.len());
        Ok(Plan::source(layout, |_| Ok(grid)))
    }
}

impl DataGrid {
    fn column(&self, index: usize) -> Result<ArrayRef> {
        let GridField { field, blank } = &self.fields[index];
        let reader = LiteralReader::new(&field.field(), self.conversions)
            .map_err(|error| error.with_key(format!("fields[{index}]")))?;
        let spaces = || Ok(if field.kind == Type::String { Value::String(String::new()) } else { Value::Null });
        let value = |(row, cells): (usize, &Vec<Literal>)| match cells.get(index) {
            _ if *blank => spaces(),
            None => Ok(Value::Null),
            Some(Literal::Text(text)) if !text.is_empty() && text.bytes().all(|byte| byte == b' ') => spaces(),
            Some(cell) => reader.value(cell).map_err(|mut error| {
                error.message = format!("in row {}, {}", row + 1, error.message);
                error.with_key(format!("rows[{row}][{index}]"))
            }),
        };
        Ok(Value::column(field.kind, self.rows.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?))
    }
}
