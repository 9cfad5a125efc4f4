# The packages come from requirements.txt, so conda and `make` install the same versions.
name: abnotes
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
