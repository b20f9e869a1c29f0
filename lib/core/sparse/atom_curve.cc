// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/atom_curve.h"

#include "core/sparse/constants.h"

namespace gr::clutter::core {

namespace {

constexpr std::size_t most_knots = 10;
constexpr double exact_enough = 1e-8;
//! Atoms this close are one atom listed twice, as at 0 and 360 degrees.
constexpr double least_arc = 1e-6;
constexpr index most_kept_values = 1 << 22;

} // namespace

template <class T>
atom_curve<T>::atom_curve(matrix<T> atoms, Eigen::ArrayXd lengths)
    : d_atoms(std::move(atoms)),
      d_lengths(std::move(lengths)),
      d_verdicts(d_atoms.cols())
{
}

template <class T>
index atom_curve<T>::neighbour(index atom, int side) const
{
    return (atom + (side == 0 ? d_atoms.cols() - 1 : 1)) % d_atoms.cols();
}

template <class T>
auto atom_curve<T>::nodes_beside(index atom, int side, spacing kind) const
    -> short_list<node>
{
    short_list<node> nodes;
    node last{ atom, 1, 0 };
    while (nodes.size() + 1 < std::min<std::size_t>(most_knots, d_atoms.cols())) {
        const index next = neighbour(last.atom, side);
        const T overlap = d_atoms.col(next).dot(d_atoms.col(last.atom));
        if (std::norm(overlap) < chosen::curve_coherence)
            break;
        const T turn = overlap / std::abs(overlap);
        const double chord = (turn * d_atoms.col(next) - d_atoms.col(last.atom)).norm();
        if (chord < least_arc)
            break;
        const double step = kind == spacing::by_index ? 1 : 2 * std::asin(chord / 2);
        last = { next, last.phase * turn, last.knot + (side == 0 ? -step : step) };
        nodes.push_back(last);
    }
    return nodes;
}

// Each knot is taken from the side that changes the polynomial less, so a piece does not
// reach across a corner, such as the end of a row in a grid of two dimensions (Harten et
// al., "Uniformly high order accurate essentially non-oscillatory schemes, III").
template <class T>
auto atom_curve<T>::fitted_piece(index atom, spacing kind) const -> piece
{
    const std::array<short_list<node>, 2> sides{ nodes_beside(atom, 0, kind),
                                                 nodes_beside(atom, 1, kind) };
    piece result;
    if (sides[0].size() + sides[1].size() < 2)
        return result;
    for (const int side : { 0, 1 })
        result.speed[side] =
            std::abs(sides[sides[side].empty() ? 1 - side : side][0].knot);

    result.coefficients.resize(d_atoms.rows(), most_knots);
    result.coefficients.col(0) = d_atoms.col(atom);
    result.knots = { 0 };
    std::array<std::size_t, 2> used{};
    std::array<Eigen::VectorX<T>, 2> differences;
    Eigen::Array2d products(-result.speed[0] / 2, result.speed[1] / 2);
    const Eigen::Array2d cell = products;
    while (result.knots.size() < most_knots && result.error > exact_enough) {
        const auto order = static_cast<index>(result.knots.size());
        std::array<double, 2> terms{ HUGE_VAL, HUGE_VAL };
        for (const int side : { 0, 1 }) {
            if (used[side] == sides[side].size())
                continue;
            const node& next = sides[side][used[side]];
            Eigen::VectorX<T>& difference = differences[side];
            difference = next.phase * d_atoms.col(next.atom);
            for (index i = 0; i < order; ++i)
                difference = (difference - result.coefficients.col(i)) *
                             (1 / (next.knot - result.knots[i]));
            terms[side] = difference.norm() * products.abs().maxCoeff();
        }
        // Smooth sides change it about equally, and then the nearer knot is the better.
        const auto weighted = [&](int side) {
            return terms[side] * (used[side] > used[1 - side] ? 2 : 1);
        };
        const int side = weighted(0) < weighted(1) ? 0 : 1;
        if (!(terms[side] < (order < 3 ? 1 : result.error)))
            break;
        result.error = terms[side];
        result.coefficients.col(order) = differences[side];
        result.knots.push_back(sides[side][used[side]++].knot);
        products *= cell - result.knots.back();
    }
    if (result.knots.size() < 3)
        return {};
    result.continues = { used[0] > 0, used[1] > 0 };
    const double speed = std::max(result.speed[0], result.speed[1]);
    result.reach = std::min(0.4 / result.coefficients.col(1).norm(),
                            std::sqrt(0.4 / result.coefficients.col(2).norm())) /
                   speed;

    const auto log_rate = [&](int wanted) {
        const node& next = sides[result.continues[wanted] ? wanted : 1 - wanted][0];
        return complex(std::log(d_lengths[next.atom] / d_lengths[atom]),
                       -std::arg(next.phase)) /
               next.knot;
    };
    std::array<complex, 2> rates{ log_rate(0), log_rate(1) };
    // Phases that jump from atom to atom have no values between them.
    if (std::abs(std::imag(rates[1] - rates[0])) * speed > 1 || !is_complex<T>)
        rates = { rates[0].real(), rates[1].real() };
    const complex bend = (rates[1] - rates[0]) / (result.speed[0] + result.speed[1]);
    result.log_scale = { rates[1] - bend * result.speed[1], bend };
    return result;
}

template <class T>
auto atom_curve<T>::piece_at(index atom) const -> const piece*
{
    if (d_verdicts[atom] < 0)
        return nullptr;
    if (const auto kept = d_pieces.find(atom); kept != d_pieces.end())
        return &kept->second;
    piece best = fitted_piece(atom, spacing::by_index);
    // On an uneven grid the atoms are no smooth function of their index.
    if (best.error > 100 * exact_enough) {
        piece uneven = fitted_piece(atom, spacing::by_arc);
        if (uneven.error < best.error / 10 ||
            (best.error > chosen::most_curve_error && uneven.error < best.error))
            best = std::move(uneven);
    }
    d_verdicts[atom] = best.error > chosen::most_curve_error ? -1 : 1;
    if (d_verdicts[atom] < 0)
        return nullptr;
    if (index(d_pieces.size()) * best.coefficients.size() > most_kept_values)
        d_pieces.clear();
    return &(d_pieces[atom] = std::move(best));
}

template <class T>
double atom_curve<T>::error(index atom) const
{
    const piece* found = piece_at(atom);
    return found != nullptr ? found->error : 0;
}

template <class T>
bool atom_curve<T>::joins(index first, index second) const
{
    const index ahead = (second - first + d_atoms.cols()) % d_atoms.cols();
    const int side = 2 * ahead <= d_atoms.cols() ? 1 : 0;
    for (index atom = first; atom != second; atom = neighbour(atom, side)) {
        const piece* found = piece_at(atom);
        if (found == nullptr || !found->continues[side])
            return false;
    }
    return passes_through(second);
}

template <class T>
void atom_curve<T>::evaluate(const atom_place& place,
                             Eigen::VectorX<T>& value,
                             Eigen::VectorX<T>& slope) const
{
    const piece* found = piece_at(place.atom);
    slope.setZero(d_atoms.rows());
    if (found == nullptr) {
        value = d_atoms.col(place.atom);
        return;
    }
    const double speed = found->speed[place.offset < 0 ? 0 : 1];
    value.setZero(d_atoms.rows());
    for (auto i = static_cast<index>(found->knots.size()) - 1; i >= 0; --i) {
        const double distance = place.offset * speed - found->knots[i];
        slope = distance * slope + speed * value;
        value = distance * value + found->coefficients.col(i);
    }
}

template <class T>
T atom_curve<T>::scale(const atom_place& place) const
{
    const piece* found = place.offset == 0 ? nullptr : piece_at(place.atom);
    if (found == nullptr)
        return d_lengths[place.atom];
    const double t = place.offset * found->speed[place.offset < 0 ? 0 : 1];
    const complex factor = std::exp(t * (found->log_scale[0] + t * found->log_scale[1]));
    if constexpr (is_complex<T>)
        return d_lengths[place.atom] * factor;
    else
        return d_lengths[place.atom] * factor.real();
}

template <class T>
bool atom_curve<T>::ends_at(const atom_place& place, double direction) const
{
    const int side = direction < 0 ? 0 : 1;
    return (side == 0 ? -place.offset : place.offset) >= 0.5 &&
           !(piece_at(place.atom)->continues[side] &&
             passes_through(neighbour(place.atom, side)));
}

template <class T>
void atom_curve<T>::move(atom_place& place, double step) const
{
    place.offset += step;
    while (std::abs(place.offset) > 0.5) {
        const double direction = std::copysign(1.0, place.offset);
        if (ends_at(place, direction)) {
            place.offset = direction / 2;
        } else {
            place.atom = neighbour(place.atom, direction < 0 ? 0 : 1);
            place.offset -= direction;
        }
    }
}

template class atom_curve<double>;
template class atom_curve<complex>;

} // namespace gr::clutter::core
