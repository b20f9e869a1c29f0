// SPDX-License-Identifier: GPL-3.0-or-later

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <fstream>
#include <limits>
#include <thread>

namespace {

using SoapySDR::Kwargs;
using SoapySDR::Stream;
using sample = std::complex<float>;

/*!
 * A radio that plays interleaved complex64 samples from `file`, up to its setting
 * `until`. It loses `lost` samples at `overflow_at`, and has no clock if `clock` is 0.
 */
class replay_device : public SoapySDR::Device
{
public:
    explicit replay_device(const Kwargs& arguments)
        : d_file(arguments.at("file"), std::ios::binary),
          d_channels(number(arguments, "channels", 1)),
          d_overflow_at(number(arguments, "overflow_at", -1)),
          d_lost(number(arguments, "lost", 0)),
          d_has_clock(number(arguments, "clock", 1) != 0)
    {
    }

    size_t getNumChannels(int) const override { return d_channels; }
    bool hasHardwareTime(const std::string&) const override { return d_has_clock; }
    std::vector<std::string> listFrequencies(int, size_t) const override
    {
        return { "RF" };
    }
    double getFrequency(int, size_t, const std::string&) const override
    {
        return d_frequency;
    }
    double getSampleRate(int, size_t) const override { return d_rate; }
    void setSampleRate(int, size_t, double rate) override { d_rate = rate; }

    void setFrequency(
        int, size_t, const std::string&, double frequency, const Kwargs&) override
    {
        d_frequency = frequency;
    }

    SoapySDR::RangeList getSampleRateRange(int, size_t) const override
    {
        return { { 1, 1e9 } };
    }
    SoapySDR::Range getGainRange(int, size_t) const override { return { 0, 60 }; }

    SoapySDR::ArgInfoList getSettingInfo() const override
    {
        SoapySDR::ArgInfo until;
        until.key = "until";
        until.type = SoapySDR::ArgInfo::INT;
        return { until };
    }

    void writeSetting(const std::string&, const std::string& value) override
    {
        d_until = std::stol(value);
    }

    Stream* setupStream(int,
                        const std::string&,
                        const std::vector<size_t>&,
                        const Kwargs&) override
    {
        return reinterpret_cast<Stream*>(this);
    }

    int readStream(Stream*,
                   void* const* buffers,
                   size_t room,
                   int& flags,
                   long long& time_ns,
                   long) override
    {
        if (d_next == d_overflow_at) {
            d_next += d_lost;
            d_overflow_at = -1;
            return SOAPY_SDR_OVERFLOW;
        }
        const long until = d_until;
        const long end = d_overflow_at > d_next ? std::min(d_overflow_at, until) : until;
        d_samples.resize(std::clamp<long>(end - d_next, 0, long(room)) * d_channels);
        d_file.clear();
        d_file.seekg(d_next * d_channels * long(sizeof(sample)));
        d_file.read(reinterpret_cast<char*>(d_samples.data()),
                    long(d_samples.size() * sizeof(sample)));
        const long count = d_file.gcount() / long(sizeof(sample)) / d_channels;
        if (count == 0) {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            return SOAPY_SDR_TIMEOUT;
        }
        for (long i = 0; i < count * d_channels; ++i)
            static_cast<sample*>(buffers[i % d_channels])[i / d_channels] = d_samples[i];
        flags = SOAPY_SDR_HAS_TIME;
        time_ns = start_ns + std::llround(double(d_next) * 1e9 / d_rate);
        d_next += count;
        return int(count);
    }

private:
    static constexpr long long start_ns = 1'000'000'000'000;

    static long number(const Kwargs& arguments, const char* key, long usual)
    {
        return arguments.count(key) != 0 ? std::stol(arguments.at(key)) : usual;
    }

    std::ifstream d_file;
    const long d_channels;
    long d_overflow_at;
    const long d_lost;
    const bool d_has_clock;
    std::atomic<long> d_until{ std::numeric_limits<long>::max() };
    std::atomic<double> d_frequency{ 0 };
    std::atomic<double> d_rate{ 1 };
    long d_next = 0;
    std::vector<sample> d_samples;
};

const SoapySDR::Registry registry(
    "replay",
    [](const Kwargs& arguments) {
        return arguments.count("file") != 0 ? SoapySDR::KwargsList{ arguments }
                                            : SoapySDR::KwargsList{};
    },
    [](const Kwargs& arguments) -> SoapySDR::Device* {
        return new replay_device(arguments);
    },
    SOAPY_SDR_ABI_VERSION);

} // namespace
