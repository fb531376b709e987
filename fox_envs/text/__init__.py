"""Playing in words: what a reader is shown, and how their reply is read."""

#: Rises with any change to prompts or to how replies are read, and the text ids rise with it.
VERSION = 1
