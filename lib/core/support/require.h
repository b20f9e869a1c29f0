// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <cmath>
#include <iomanip>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>

//! Checks on settings. Each error names the parameter, its value and what is allowed.
namespace gr::clutter::core {

template <class Value, class... Words>
void require(bool holds, const char* name, const Value& value, const Words&... allowed)
{
    if (holds)
        return;
    std::ostringstream message;
    message << name << " is " << value << ", but must be ";
    (message << ... << allowed);
    throw std::invalid_argument(message.str());
}

inline void require_between(const char* name, index value, index least, index most)
{
    require(value >= least && value <= most, name, value, "from ", least, " to ", most);
}

//! \param names Those of the enumeration's values, in their order.
template <class Choice>
Choice choice_named(const char* setting,
                    const std::string& name,
                    std::initializer_list<const char*> names)
{
    std::string allowed;
    for (const auto* each = names.begin(); each != names.end(); ++each) {
        if (name == *each)
            return static_cast<Choice>(each - names.begin());
        allowed += each == names.begin() ? "" : each + 1 == names.end() ? " or " : ", ";
        allowed += *each;
    }
    require(false, setting, std::quoted(name), allowed);
    return {};
}

inline void require_pfa(double pfa)
{
    require(pfa > 0 && pfa < 1, "pfa", pfa, "above 0 and below 1");
}

inline void require_window(const char* name, index snapshots, index dim)
{
    require_between(name, snapshots, 1, limits::window_values / dim);
}

inline void require_estimator_size(index dim, index snapshots)
{
    require_between("dim", dim, 1, limits::dim);
    require_window("the number of snapshots", snapshots, dim);
}

//! False for a snapshot that is zero or not finite, or whose square leaves the range.
inline bool is_usable(double energy) { return energy > 1e-290 && energy < 1e290; }

template <class T>
index count_unusable(matrix_in<T> snapshots)
{
    return snapshots.cols() -
           snapshots.colwise().squaredNorm().unaryExpr(&is_usable).count();
}

template <class T>
void require_same_shape(const char* name, matrix_in<T> vectors, matrix_in<T> before)
{
    require(vectors.rows() == before.rows() && vectors.cols() == before.cols(), name,
            std::to_string(vectors.cols()) + " vectors of " +
                std::to_string(vectors.rows()),
            before.cols(), " vectors of ", before.rows(), " as before");
}

//! A bank of steering vectors or atoms: at least one, each finite and not zero.
template <class T>
void require_vectors(const std::string& name, matrix_in<T> vectors)
{
    require_between(("the number of vectors in " + name).c_str(), vectors.cols(), 1,
                    limits::vectors);
    require_between(("the length of the vectors in " + name).c_str(), vectors.rows(), 1,
                    limits::dim);
    for (index i = 0; i < vectors.cols(); ++i) {
        if (!is_usable(vectors.col(i).squaredNorm()))
            throw std::invalid_argument("vector " + std::to_string(i) + " of " + name +
                                        " is zero or not finite");
    }
}

template <class T>
void require_one_vector(const std::string& name, matrix_in<T> vectors, index dim)
{
    require(vectors.cols() == 1, ("the number of vectors in " + name).c_str(),
            vectors.cols(), 1);
    require_vectors<T>(name, vectors);
    require(vectors.rows() == dim, ("the length of " + name).c_str(), vectors.rows(),
            "that of a snapshot, ", dim);
}

} // namespace gr::clutter::core
