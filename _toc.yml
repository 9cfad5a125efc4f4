format: jb-book
root: notebooks/00_welcome
parts:
  - caption: Reference
    chapters:
      - file: book/api
      - file: book/sources
