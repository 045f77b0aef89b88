//! The dependency files that compilers write, in Make's syntax.

/// The prerequisites of all rules, unescaped. `None` if there is text but no rule.
pub(crate) fn prerequisites(text: &str) -> Option<Vec<String>> {
    let (mut found, mut word) = (Vec::new(), String::new());
    let (mut has_rule, mut in_targets) = (false, true);
    let mut letters = text
        .chars()
        .filter(|&letter| letter != '\r')
        .chain(['\n'])
        .peekable();
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('\\', Some(' ' | '#' | ':')) | ('$', Some('$')) => word.extend(letters.next()),
            (':', Some(' ' | '\t' | '\n')) if in_targets => {
                (has_rule, in_targets, word) = (true, false, String::new())
            }
            ('\\', Some('\n')) | (' ' | '\t' | '\n', _) => {
                let ended = std::mem::take(&mut word);
                found.extend((!in_targets && !ended.is_empty()).then_some(ended));
                in_targets |= letter == '\n';
                letters.next_if(|_| letter == '\\');
            }
            _ => word.push(letter),
        }
    }
    (has_rule || text.trim().is_empty()).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_continuations_and_several_rules() {
        let text = "a\\ b.o c.o: x.c \\\r\n  my\\ dir/$$y\\#.h C:\\sdk\\z.h\r\nx.h:\nd.o : last";
        assert_eq!(
            prerequisites(text).unwrap(),
            ["x.c", "my dir/$y#.h", "C:\\sdk\\z.h", "last"]
        );
        assert_eq!(
            (prerequisites("\n"), prerequisites("no rule")),
            (Some(vec![]), None)
        );
    }
}
