# SPDX-License-Identifier: GPL-3.0-or-later
"""Sources for coherent receivers."""
from gnuradio import gr


class soapy_array_source(gr.hier_block2):
    """GNU Radio's Soapy source, with one stream for each of any number of channels.

    They are tuned alike and have a fixed gain. Each retune gets an rx_freq tag.

    Args:
        device: SoapySDR's arguments, such as "driver=lime".
    """

    def __init__(
        self,
        device: str,
        channels: int,
        sample_rate: float,
        frequency: float,
        gain_db: float = 20,
    ) -> None:
        from gnuradio import soapy  # Not every build of GNU Radio has it.

        if not device:
            raise ValueError(
                'device is empty, but must name a radio, as in "driver=lime"'
            )
        if channels % 1 or channels < 1:
            raise ValueError(
                f"channels is {channels}, but must be a whole number above 0"
            )
        count = int(channels)
        super().__init__(
            "soapy_array_source",
            gr.io_signature(0, 0, 0),
            gr.io_signature(count, count, gr.sizeof_gr_complex),
        )
        #: For the settings that this block does not have.
        self.radio = soapy.source(device, "fc32", count, "", "", [""], [""])
        self.channels = range(count)
        for channel in self.channels:
            self.radio.set_sample_rate(channel, sample_rate)
            if self.radio.has_gain_mode(channel):
                self.radio.set_gain_mode(channel, False)
            self.connect((self.radio, channel), (self, channel))
        self.set_frequency(frequency)
        self.set_gain_db(gain_db)

    def set_frequency(self, frequency: float) -> None:
        for channel in self.channels:
            self.radio.set_frequency(channel, frequency)
        # Before GNU Radio 3.10.6, only the retune of a named stage is tagged.
        for stage in self.radio.list_frequencies(0)[:1]:
            self.radio.set_frequency(0, stage, self.radio.get_frequency(0, stage))

    def set_gain_db(self, gain_db: float) -> None:
        for channel in self.channels:
            self.radio.set_gain(channel, gain_db)
