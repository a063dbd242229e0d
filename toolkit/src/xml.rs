//! What XML 1.0 allows.

/// Whether `name` can name an element, an attribute or an entity.
pub fn is_name(name: &str) -> bool {
    let starts = |c: char| {
        matches!(c, 'A'..='Z' | 'a'..='z' | '_' | ':' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
            | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}' | '\u{200D}' | '\u{2070}'..='\u{218F}'
            | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
            | '\u{10000}'..='\u{EFFFF}')
    };
    let follows =
        |c: char| matches!(c, '0'..='9' | '-' | '.' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}' | '\u{2040}');
    name.starts_with(starts) && name.chars().all(|c| starts(c) || follows(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_standard() {
        assert!(["a", "_x-1.b", "größe", "猫", "xml:lang", "a·b", "€"].into_iter().all(is_name));
        assert!(!["", "1st", "first name", "a>b", "-a", "a×b", "ª", "a\u{2028}"].into_iter().any(is_name));
    }
}
