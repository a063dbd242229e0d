//! A writer: it encodes on all cores, and writes in order to a file that appears only if the run succeeds.

use samovar_plugin_api::prelude::*;

/// Writes each row as a point of a GeoJSON file (RFC 7946), which map tools open, and passes the rows on. A row whose
/// coordinates are null or not on the globe is rejected.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GeojsonOutput {
    /// The file to write.
    #[schemars(extend("format" = "output-path"))]
    path: Template,
    /// The Number field that holds the degrees east, from -180 to 180.
    #[schemars(extend("format" = "field"))]
    longitude: String,
    /// The Number field that holds the degrees north, from -90 to 90.
    #[schemars(extend("format" = "field"))]
    latitude: String,
    /// The String field that gives each point its property `name`.
    #[schemars(extend("format" = "field"))]
    name: String,
}

impl Step for GeojsonOutput {
    const TYPE: &'static str = "geojson-output";
    const CATEGORY: Category = Category::Output;

    fn examples() -> Vec<Example> {
        let config = "path = \"map.geojson\"\nlongitude = \"lon\"\nlatitude = \"lat\"\nname = \"town\"";
        let written = r#"{"type":"FeatureCollection","features":[
{"type":"Feature","geometry":{"type":"Point","coordinates":[37.62,54.2]},"properties":{"name":"Tula"}},
{"type":"Feature","geometry":{"type":"Point","coordinates":[88.26,27.04]},"properties":{"name":"Darjeeling"}}
]}
"#;
        let rows = "town|lon: Number|lat: Number\nTula|37.62|54.2\nDarjeeling|88.26|27.04";
        vec![Example::new("Puts towns on a map.", config).given(rows).writes("map.geojson", written)]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let path = planner.path(&self.path)?;
        let (longitude, latitude) = Error::both(planner.input(&self.longitude), planner.input(&self.latitude))?;
        let points = Points { longitude, latitude, name: planner.input(&self.name)? };
        let plan = Plan::ordered(planner.carried(), move |start| {
            let mut file = StagedFile::create(&*start.host, &path)?;
            file.write(r#"{"type":"FeatureCollection","features":["#)?;
            Ok((points, Collection { file, is_empty: true }))
        });
        Ok(plan.with_hosted_effects())
    }
}

struct Points {
    longitude: In<f64>,
    latitude: In<f64>,
    name: In<str>,
}

struct Collection {
    file: StagedFile,
    is_empty: bool,
}

impl Ordered for Points {
    type State = Collection;
    /// The points of a batch, each after a comma, and the rows that have none.
    type Prepared = (Vec<u8>, Vec<Reject>);

    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared> {
        let mut json = Vec::new();
        let rejects = batch.visit_rows(|row| {
            let point = [degrees(row, &self.longitude, 180.0)?, degrees(row, &self.latitude, 90.0)?];
            json.extend(b",\n{\"type\":\"Feature\",\"geometry\":{\"type\":\"Point\",\"coordinates\":");
            serde_json::to_writer(&mut json, &point).map_err(Error::new)?;
            json.extend(b"},\"properties\":{\"name\":");
            serde_json::to_writer(&mut json, &row.get(&self.name)).map_err(Error::new)?;
            json.extend(b"}}");
            Ok(())
        });
        Ok((json, rejects))
    }

    fn process(&self, to: &mut Collection, _: &Batch, (json, rejects): Self::Prepared, out: &mut Output) -> Result<()> {
        if !json.is_empty() {
            to.file.write(if to.is_empty { &json[1..] } else { &json })?;
            to.is_empty = false;
        }
        out.rejects.extend(rejects);
        out.emit(Rows::same());
        Ok(())
    }

    fn finish(&self, to: &mut Collection, _: &mut Output) -> Result<()> {
        to.file.write("\n]}\n")
    }
}

fn degrees(row: &InputRow, field: &In<f64>, most: f64) -> Result<f64> {
    let degrees = row.require(field)?;
    if degrees.abs() <= most { Ok(degrees) } else { Err(row.error(field, format!("it is not from -{most} to {most}"))) }
}

#[cfg(test)]
mod tests {
    use samovar_plugin_api::testing::{StepTest, check_examples};

    use super::GeojsonOutput;

    #[test]
    fn the_examples_hold() {
        check_examples::<GeojsonOutput>();
    }

    #[test]
    fn the_file_is_json_whatever_the_names_and_the_rejects() {
        let test = StepTest::new::<GeojsonOutput>("path = 'map'\nlongitude = 'x'\nlatitude = 'y'\nname = 'name'");
        let outcome = test.given("name|x: Integer|y: Number\na|1|91\nb||2\n\"c\\|1|2\n|3|4").in_batches_of(1).run();
        outcome.rejects(&[(1, "-90 to 90"), (2, "no value")]);
        let map: serde_json::Value = serde_json::from_slice(&outcome.file("map").unwrap()).unwrap();
        let names: Vec<_> =
            map["features"].as_array().unwrap().iter().map(|p| p["properties"]["name"].as_str()).collect();
        assert_eq!(names, [Some("\"c\\"), None]);
    }
}
