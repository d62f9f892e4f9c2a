name: napari-gsth
display_name: napari-gsth
categories: [Annotation, Measurement, Segmentation, Visualization]
contributions:
  commands:
    - id: napari-gsth.analysis
      title: Find recurring patterns in a calcium movie
      python_name: napari_gsth.gui.analysis:Analysis
    - id: napari-gsth.batch
      title: Analyse many recordings
      python_name: napari_gsth.gui.batch:Batch
    - id: napari-gsth.compare
      title: Compare groups of recordings
      python_name: napari_gsth.gui.compare:Compare
    - id: napari-gsth.get_reader
      title: Open a result or a recording
      python_name: napari_gsth.gui.contributions:get_reader
    - id: napari-gsth.spikes
      title: Simulate isolated spikes
      python_name: napari_gsth.gui.contributions:spikes
    - id: napari-gsth.patches
      title: Simulate local patches
      python_name: napari_gsth.gui.contributions:patches
    - id: napari-gsth.waves
      title: Simulate travelling waves
      python_name: napari_gsth.gui.contributions:waves
    - id: napari-gsth.compass
      title: Simulate a compass of head-direction cells
      python_name: napari_gsth.gui.contributions:compass
    - id: napari-gsth.gratings
      title: Simulate cortex that is shown gratings
      python_name: napari_gsth.gui.contributions:gratings
    - id: napari-gsth.correct_motion
      title: Correct motion
      python_name: napari_gsth.gui.contributions:correct_motion
    - id: napari-gsth.find_cells
      title: Find cells
      python_name: napari_gsth.gui.contributions:find_cells
    - id: napari-gsth.extract_traces
      title: Extract traces
      python_name: napari_gsth.gui.contributions:extract_traces
    - id: napari-gsth.link_cells
      title: Link cells into a graph
      python_name: napari_gsth.gui.contributions:link_cells
    - id: napari-gsth.find_loops
      title: Find recurring patterns
      python_name: napari_gsth.gui.contributions:find_loops
    - id: napari-gsth.annotate
      title: Name intervals and groups of cells
      python_name: napari_gsth.gui.contributions:annotate
  widgets:
    - command: napari-gsth.analysis
      display_name: Analysis
    - command: napari-gsth.batch
      display_name: Batch
      tabify: true
    - command: napari-gsth.compare
      display_name: Compare
      tabify: true
  readers:
    # TIFF is left to napari, so that dropping one asks no question. The dock reads its header anyway.
    - command: napari-gsth.get_reader
      accepts_directories: true
      filename_patterns: ["*summary.json", "*.nd2", "*.czi", "*.lif", "*.nwb", "*.h5", "*.hdf5", "*.sbx", "*.mat"]
  sample_data:
    - key: waves
      display_name: Travelling waves (simulated)
      command: napari-gsth.waves
    - key: compass
      display_name: Compass (simulated)
      command: napari-gsth.compass
    - key: gratings
      display_name: Cortex with gratings (simulated)
      command: napari-gsth.gratings
    - key: patches
      display_name: Local patches (simulated)
      command: napari-gsth.patches
    - key: spikes
      display_name: Isolated spikes (simulated)
      command: napari-gsth.spikes
  menus:
    napari/layers/register:
      - command: napari-gsth.correct_motion
    napari/layers/segment:
      - command: napari-gsth.find_cells
    napari/layers/measure:
      - command: napari-gsth.extract_traces
      - command: napari-gsth.link_cells
      - command: napari-gsth.find_loops
    napari/layers/annotate:
      - command: napari-gsth.annotate
