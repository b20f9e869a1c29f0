// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/require.h"

#include <gnuradio/clutter/core/geometry.h>

namespace gr::clutter {

//! A block's steering vectors, kept at the frequency that its stream is tuned to.
template <class T>
class tuned_steering
{
public:
    explicit tuned_steering(const core::steering_bank<T>& bank)
        : d_bank(bank),
          d_stated_frequency(frequency_of(bank))
    {
    }

    const core::steering_bank<T>& bank() const { return d_bank; }
    //! Returns whether the vectors changed.
    bool retune(std::optional<double> rx_freq) { return d_bank.retune(rx_freq); }

    //! Takes a setter's vectors, unless `use` throws on them.
    template <class Use>
    void
    replace(core::steering_bank<T> bank, std::optional<double> rx_freq, const Use& use)
    {
        if (d_bank.vectors.size() > 0 && bank.vectors.size() > 0)
            core::require_same_shape<T>("steering", bank.vectors, d_bank.vectors);
        // A new stated frequency is a retune whose tag is still to come, or never will.
        const double stated = frequency_of(bank);
        if (stated == d_stated_frequency || d_stated_frequency == 0)
            bank.retune(rx_freq);
        use(bank);
        d_bank = std::move(bank);
        d_stated_frequency = stated;
    }

private:
    static double frequency_of(const core::steering_bank<T>& bank)
    {
        return bank.view ? bank.view->frequency : 0;
    }

    core::steering_bank<T> d_bank;
    double d_stated_frequency;
};

} // namespace gr::clutter
