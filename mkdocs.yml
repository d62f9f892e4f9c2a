site_name: napari-gsth
theme:
  name: readthedocs
  highlightjs: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            # The fields of a pydantic model are in no signature. tests/test_docs.py checks those of functions.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            filters: ["!^_"]
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
nav:
  - index.md
  - tutorial.md
  - tutorial-gratings.md
  - reading-a-result.md
  - events.md
  - rings.md
  - window.md
  - inputs.md
  - time.md
  - cells-and-traces.md
  - covariates.md
  - batch.md
  - compare.md
  - Toolbox:
      - toolbox/README.md
      - toolbox/trajectories.md
      - toolbox/states.md
      - toolbox/ensembles.md
      - toolbox/voids.md
      - toolbox/periodicity.md
      - toolbox/cubical.md
      - toolbox/sweep.md
      - toolbox/decoding.md
  - learning.md
  - method.md
  - artefacts.md
  - exact-cycles.md
  - settings.md
  - results.md
  - python.md
  - api.md
  - architecture.md
  - Benchmarks:
      - benchmarks/README.md
      - benchmarks/loops.md
      - benchmarks/events.md
      - benchmarks/covariates.md
      - benchmarks/rings.md
      - benchmarks/speed.md
      - benchmarks/cycles.md
      - benchmarks/imaging.md
      - benchmarks/reading.md
      - benchmarks/window.md
      - benchmarks/cohort.md
      - benchmarks/toolbox.md
      - benchmarks/learning.md
