//! Carries the script's comments and blank lines over to the Rhai.

use oxc_ast::Comment;

use super::translator::Translator;

impl Translator<'_> {
    /// Writes the comments before `position` that have not been written yet.
    pub fn comments_before(&mut self, position: u32) {
        while let Some(comment) = self.comments.first().filter(|comment| comment.span.start < position) {
            self.comments = &self.comments[1..];
            self.keep_gap(comment.span.start);
            spelt(comment, self.source.text).into_iter().for_each(|line| self.line(line));
        }
    }

    /// Adds a comment that follows `position` on its line to the last line.
    pub fn comment_after(&mut self, position: u32) {
        let Some(comment) = self.comments.first() else { return };
        let between = self.source.text.get(position as usize..comment.span.start as usize);
        let is_beside = between.is_some_and(|between| between.chars().all(|c| c == ' ' || c == '\t'));
        if let (true, [text], Some(last)) = (is_beside, &spelt(comment, self.source.text)[..], self.lines.last_mut()) {
            last.extend([" ", text]);
            self.comments = &self.comments[1..];
        }
    }

    /// Writes a blank line if the script has one before `position`.
    pub fn keep_gap(&mut self, position: u32) {
        let before = &self.source.text[..position as usize];
        let has_gap = before[before.trim_end().len()..].matches('\n').count() > 1;
        if has_gap && self.lines.last().is_some_and(|last| !last.is_empty() && !last.ends_with('{')) {
            self.lines.push(String::new());
        }
    }
}

/// As line comments, since Rhai's block comments nest, and `///` is one of its doc comments.
fn spelt(comment: &Comment, script: &str) -> Vec<String> {
    let lines = comment.content_span().source_text(script).split(['\r', '\n']);
    let lines = lines.map(|line| if comment.is_line() { line.trim_end() } else { line.trim().trim_matches('*') });
    let spell = |line: &str| {
        format!("//{}{}", if line.is_empty() || line.starts_with(' ') { "" } else { " " }, line.trim_end())
    };
    lines.filter(|line| comment.is_line() || !line.is_empty()).map(spell).collect()
}
