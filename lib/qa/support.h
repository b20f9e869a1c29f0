// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/dense.h"
#include "core/support/random.h"

#include <cppunit/extensions/HelperMacros.h>
#include <hwy/targets.h>

namespace gr::clutter::core {

template <class A, class B>
double relative_error(const Eigen::MatrixBase<A>& actual,
                      const Eigen::MatrixBase<B>& expected)
{
    return (actual - expected).norm() / expected.norm();
}

//! Runs `body` once with each instruction set that both the build and this machine have.
template <class Body>
void on_every_instruction_set(const Body& body)
{
    struct restore {
        ~restore() { hwy::SetSupportedTargetsForTest(0); }
    } const afterwards;
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        body();
    }
}

} // namespace gr::clutter::core
