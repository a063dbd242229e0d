//! Java's number and date masks as Excel's cell formats.

use samovar_plugin_api::{Error, Result};

pub fn cell_format(mask: &str) -> Result<String> {
    let is_number = mask.split('\'').step_by(2).any(|unquoted| unquoted.contains(['0', '#']));
    let mut format = String::new();
    let (mut rest, mut quoted) = (mask, false);
    while let Some(symbol) = rest.chars().next() {
        let after = rest.trim_start_matches(symbol);
        let run = &rest[..rest.len() - after.len()];
        match symbol {
            '\'' => {
                format += &"\\'".repeat(run.len() / 2);
                quoted ^= run.len() % 2 == 1;
            }
            _ if quoted => run.chars().for_each(|literal| format.extend(['\\', literal])),
            '0' | '#' | ',' | '.' | '-' | ' ' | '(' | ')' | '$' | '+' => format += run,
            '%' | ';' if is_number => format += run,
            'E' if is_number && after.starts_with('0') => format += "E+",
            '¤' if is_number => format += "$",
            '/' | ':' if !is_number => format += run,
            'A'..='Z' | 'a'..='z' if !is_number => {
                let lacking = || Error::new(format!("Excel's date formats have nothing for `{run}`")).with_value(mask);
                format += date_part(symbol, run.len()).ok_or_else(lacking)?;
            }
            _ => run.chars().for_each(|literal| format.extend(['\\', literal])),
        }
        rest = after;
    }
    Ok(format)
}

fn date_part(letter: char, count: usize) -> Option<&'static str> {
    let up_to = |longest: &'static str| &longest[..count.min(longest.len())];
    Some(match letter {
        'y' | 'Y' if count == 2 => "yy",
        'y' | 'Y' => "yyyy",
        'M' | 'L' => up_to("mmmm"),
        'd' => up_to("dd"),
        'E' if count < 4 => "ddd",
        'E' => "dddd",
        'H' | 'h' | 'K' | 'k' => up_to("hh"),
        'm' => up_to("mm"),
        's' => up_to("ss"),
        'S' => up_to("000"),
        'a' => "AM/PM",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_become_formats_that_show_the_same() {
        for (mask, format) in [
            ("#,##0.00;(#,##0.00)", "#,##0.00;(#,##0.00)"),
            ("0.0E00", "0.0E+00"),
            ("0 'm²' kg", r"0 \m\² \k\g"),
            ("yyyy-MM-dd'T'HH:mm:ss.SSS", r"yyyy-mm-dd\Thh:mm:ss.000"),
            ("EEEE d MMM ''yy h:mm a", r"dddd d mmm \'yy h:mm AM/PM"),
        ] {
            assert_eq!(cell_format(mask).unwrap(), format);
        }
        assert!(cell_format("yyyy ww").unwrap_err().message.contains("`ww`"));
    }
}
