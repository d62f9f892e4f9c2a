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
  widgets:
    - command: napari-gsth.analysis
      display_name: Analysis
    - command: napari-gsth.batch
      display_name: Batch
    - command: napari-gsth.compare
      display_name: Compare
