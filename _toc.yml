format: jb-book
root: notebooks/00_welcome
parts:
  - caption: I. p-values and their Bayesian twins
    numbered: 1
    chapters:
      - file: notebooks/01_p_values
      - file: notebooks/02_t_test
      - file: notebooks/03_chi2_test
      - file: notebooks/04_u_test
  - caption: Reference
    chapters:
      - file: book/api
      - file: book/sources
