# SPDX-License-Identifier: GPL-3.0-or-later
id: clutter_scene_source
label: Scene Source
category: '[Clutter]'
flags: [python]

parameters:
- id: type
  label: Type
  dtype: enum
  default: complex
  options: [complex, float]
  option_labels: [Complex, Float]
  option_attributes:
    fcn: [c, f]
  hide: part
- id: dim
  label: Dimension
  dtype: real
  default: '16'
- id: target_frequencies
  label: Target Frequencies
  dtype: raw
  default: '[0.25]'
- id: target_db
  label: Target Power (dB)
  dtype: raw
  default: '[15]'
- id: target_period
  label: Target Period
  dtype: real
  default: '200'
  hide: part
- id: target_length
  label: Target Length
  dtype: real
  default: '1'
  hide: part
- id: clutter_db
  label: Clutter Power (dB)
  dtype: real
  default: '30'
- id: clutter_frequency
  label: Clutter Frequency
  dtype: real
  default: '0'
  hide: part
- id: clutter_correlation
  label: Clutter Correlation
  dtype: real
  default: '0.98'
  hide: part
- id: clutter_shape
  label: Clutter Shape
  dtype: real
  default: '0.5'
  hide: part
- id: jammer_frequencies
  label: Jammer Frequencies
  dtype: raw
  default: '[]'
  hide: ${ 'none' if jammer_frequencies is not None and str(jammer_frequencies) != '[]' else 'part' }
- id: jammer_db
  label: Jammer Power (dB)
  dtype: raw
  default: '[40]'
  hide: part
- id: streams
  label: Parallel Streams
  dtype: bool
  default: 'False'
  options: ['True', 'False']
  option_labels: ['Yes', 'No']
  hide: part
- id: seed
  label: Seed
  category: Advanced
  dtype: real
  default: '0'
  hide: part
- id: snapshot_rate
  label: Snapshot Rate
  category: Advanced
  dtype: real
  default: '0'
  hide: part

outputs:
- label: out
  domain: stream
  dtype: ${ type }
  vlen: ${ 1 if streams else int(dim) }
  multiplicity: ${ int(dim) if streams else 1 }

asserts:
- "${ dim % 1 == 0 and dim >= 1  # a whole number }"
- "${ np.size(target_db) in (1, np.size(target_frequencies))  # one power, or one each }"
- "${ np.size(jammer_db) in (1, np.size(jammer_frequencies))  # one power, or one each }"
- "${ target_period % 1 == 0 and target_period >= 1  # a whole number }"
- "${ target_length % 1 == 0 and target_length >= 0  # a whole number }"
- ${ target_length <= target_period }
- ${ 0 <= clutter_correlation <= 1 }
- ${ clutter_shape >= 0 }
- "${ seed % 1 == 0 and seed >= 0  # a whole number }"
- ${ snapshot_rate >= 0 }

templates:
  imports: |-
    from gnuradio import clutter
    import numpy as np
  make: |-
    clutter.scene_source_${type.fcn}(
        dim=${dim},
        target_frequencies=${target_frequencies},
        target_db=${target_db},
        target_period=${target_period},
        target_length=${target_length},
        clutter_db=${clutter_db},
        clutter_frequency=${clutter_frequency},
        clutter_correlation=${clutter_correlation},
        clutter_shape=${clutter_shape},
        jammer_frequencies=${jammer_frequencies or None},
        jammer_db=${jammer_db},
        streams=${streams},
        seed=${seed},
        snapshot_rate=${snapshot_rate},
    )

documentation: |-
  An endless, seeded stream of snapshots with targets, spiky correlated clutter, \
  jammers and noise of unit power. It does not pace itself: add a Throttle.

  A frequency is in cycles from one value of a snapshot to the next, as in \
  clutter.tones(): Doppler over the pulse rate, or spacing x sin(azimuth) / \
  wavelength. Powers are per value, in dB over the noise.

  Outputs
  out: snapshots, as one stream of vectors of length N or, with Parallel Streams, as N \
  streams.

  Tags
  rx_rate, rx_time: on the first snapshot, if Snapshot Rate is above 0.

  Parameters
  Dimension: N, the number of pulses or of elements on a line.
  Target Frequencies, Target Power: a list of frequencies, with one power for all or \
  one each.
  Target Period, Target Length: each target is on for Length snapshots in every \
  Period. They take turns, and the first starts after half a period. Equal values keep \
  them all on.
  Clutter Power, Clutter Frequency: its mean power and the centre of its spectrum.
  Clutter Correlation: between neighbouring values of a snapshot, from 0 to 1.
  Clutter Shape: that of its Gamma texture. Small is spiky, and 0 is Gaussian.
  Jammer Frequencies, Jammer Power: as for targets, but Gaussian and always on.
  Seed: the same seed gives the same stream.
  Snapshot Rate: snapshots per second, for the tags only.

file_format: 1
