//! The Rhai script step, and the steps that are lowered to expressions.

mod calculator;
mod entries;
mod filter;
mod number_range;
mod retell;
mod script;
mod text;
mod values;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("script")
        .step::<calculator::Calculator>()
        .step::<filter::Filter>()
        .step::<number_range::NumberRange>()
        .step::<script::ScriptStep>()
        .step::<text::checksum::Checksum>()
        .step::<text::concat_fields::ConcatFields>()
        .step::<text::mail_validator::MailValidator>()
        .step::<text::regex_eval::RegexEval>()
        .step::<text::replace_string::ReplaceString>()
        .step::<text::split_to_rows::SplitToRows>()
        .step::<text::string_cut::StringCut>()
        .step::<text::string_operations::StringOperations>()
        .step::<values::if_null::IfNull>()
        .step::<values::null_if::NullIf>()
        .step::<values::set_constant::SetConstant>()
        .step::<values::set_from_field::SetFromField>()
        .step::<values::validator::Validator>()
        .step::<values::value_mapper::ValueMapper>()
        .entry::<entries::check_value::CheckValue>()
        .entry::<entries::evaluate::Evaluate>()
}
