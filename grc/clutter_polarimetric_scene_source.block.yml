# SPDX-License-Identifier: GPL-3.0-or-later
id: clutter_polarimetric_scene_source
label: Polarimetric Scene Source
category: '[Clutter]'
flags: [python]

parameters:
- id: cells
  label: Range Cells
  dtype: real
  default: '54'
- id: target_cells
  label: Target Cells
  dtype: raw
  default: '[20]'
- id: target_scatterers
  label: Scatterers
  dtype: raw
  default: "['sphere']"
- id: target_db
  label: Target Powers (dB)
  dtype: raw
  default: '[10]'
- id: clutter_shape
  label: Clutter Shape
  dtype: real
  default: '0.5'
- id: texture_pulses
  label: Texture Pulses
  dtype: real
  default: '20'
  hide: part
- id: clutter_correlation
  label: Clutter Correlation
  dtype: real
  default: '0'
  hide: part
- id: noise_db
  label: Noise (dB)
  dtype: real
  default: '-20'
  hide: part
- id: range_response
  label: Range Response
  dtype: raw
  default: 'None'
  hide: ${ 'part' if range_response is None else 'none' }
- id: seed
  label: Seed
  dtype: real
  default: '0'
  hide: part

outputs:
- label: pulses
  domain: stream
  dtype: complex
  vlen: ${ int(4 * cells) }

asserts:
- "${ cells % 1 == 0 and 1 <= cells <= 32768  # a whole number }"
- "${ np.isin(target_cells, np.arange(cells)).all()  # targets lie in cells 0 to cells - 1 }"
- "${ np.isin(target_scatterers, clutter.SCATTERERS).all()  # see clutter.SCATTERERS }"
- "${ {np.size(target_scatterers), np.size(target_db)} <= {1, np.size(target_cells)}  # one value, or one for each target }"
- ${ clutter_shape == 0 or clutter_shape >= 0.01 }
- "${ texture_pulses % 1 == 0 and texture_pulses >= 1  # a whole number }"
- ${ -1 <= clutter_correlation <= 1 }
- "${ seed % 1 == 0  # a whole number }"

templates:
  imports: |-
    from gnuradio import clutter
    import numpy as np
  make: |-
    clutter.polarimetric_scene_source_c(
        cells=${cells},
        target_cells=${target_cells},
        target_scatterers=${target_scatterers},
        target_db=${target_db},
        clutter_shape=${clutter_shape},
        texture_pulses=${texture_pulses},
        clutter_correlation=${clutter_correlation},
        noise_db=${noise_db},
        range_response=${range_response or None},
        seed=${seed},
    )

documentation: |-
  An endless, seeded stream of a polarimetric radar's pulses: scatterers in sea clutter.

  Outputs
  pulses: HH, HV, VH and VV of cell 0, then of cell 1, and so on.

  Parameters
  Scatterers: sphere, helix_left, helix_right, or diplane_0, diplane_15 .. diplane_75; \
  one for each target, or one for all.
  Target Powers, Noise: over the clutter's mean power in one cell.
  Clutter Shape: of the Gamma distribution of the cells' powers. Small is spiky, and 0 \
  is Gaussian.
  Texture Pulses: how long a cell keeps its clutter's power.
  Clutter Correlation: from one pulse to the next.
  Range Response: how echoes and clutter spill over the cells, as in the Polarimetric \
  Detector.

file_format: 1
