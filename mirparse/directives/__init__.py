"""FileCheck's rules, and how a test's directives follow an edit of its bodies."""
