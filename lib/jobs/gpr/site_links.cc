// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/gpr/site.h>

#include "core/support/require.h"
#include "jobs/gpr/constants.h"
#include "jobs/gpr/site_tracks.h"

namespace gr::clutter::gpr {

namespace {

using feature = std::vector<crossing>;

//! Lines are of one family within this sine of an angle, and this ratio of frequencies.
constexpr double parallel_sine = 0.35;
constexpr double like_frequencies = 1.5;
constexpr index most_cells = 1 << 16;

Eigen::Vector2d heading_of(const site_line& line)
{
    return (line.places.col(line.places.cols() - 1) - line.places.col(0)).normalized();
}

//! The width of a cell of the grid, which is that of a column as the search made it.
double cell_of(const site_line& line)
{
    return light_m_per_ns * line.row_ns * focus_image::rows_per_period /
           focus_image::columns_per_wavelength;
}

Eigen::Vector2d place_of(const crossing& at, const std::vector<site_line>& lines)
{
    const Eigen::Matrix2Xd& places = lines[at.line].places;
    const index left = std::clamp<index>(index(at.column), 0, places.cols() - 2);
    return places.col(left) +
           (places.col(left + 1) - places.col(left)) * (at.column - double(left));
}

/*!
 * The log odds that an object lends a track. Clutter gives objects just above the
 * threshold, and two of those must not make a pipe. For a p-value p, the odds
 * 1 / (p ln^2 p) have a mean below 1 in clutter.
 */
float log_odds_for(double significance)
{
    const double surprise = std::max(2.0, significance * std::log(10));
    return float(std::min(surprise - 2 * std::log(surprise), chosen::object_log_odds));
}

//! Lines that run side by side, in either direction.
class family
{
public:
    family(const std::vector<site_line>& lines, std::vector<index> members)
        : d_lines(lines),
          d_members(std::move(members))
    {
        const auto count = index(d_members.size());
        const Eigen::Vector2d first = heading_of(lines[d_members[0]]);
        for (const index i : d_members)
            d_along +=
                heading_of(lines[i]) * (heading_of(lines[i]).dot(first) < 0 ? -1 : 1);
        d_row_ns = median(Eigen::ArrayXd::NullaryExpr(
            count, [&](index i) { return lines[d_members[i]].row_ns; }));
        d_along = d_along.normalized() /
                  median(Eigen::ArrayXd::NullaryExpr(
                      count, [&](index i) { return cell_of(lines[d_members[i]]); }));
        double last = -d_first_cell;
        for (const index i : d_members) {
            const Eigen::RowVectorXd cells = d_along.transpose() * lines[i].places;
            d_first_cell = std::min(d_first_cell, cells.minCoeff());
            last = std::max(last, cells.maxCoeff());
            d_rows = std::max(d_rows, index(double(lines[i].evidence.rows()) *
                                            lines[i].row_ns / d_row_ns));
        }
        require(last - d_first_cell < most_cells, "the length of the site in metres",
                (last - d_first_cell) / d_along.norm(), "below ",
                most_cells / d_along.norm(), " for this antenna");
        d_cells = std::lround(last - d_first_cell) + 1;
        std::stable_sort(d_members.begin(), d_members.end(),
                         [&](index a, index b) { return offset_of(a) < offset_of(b); });
    }

    std::vector<feature> features() const
    {
        std::vector<track_layer> layers;
        for (std::size_t i = 0; i < d_members.size(); ++i) {
            // Lines close together see the same clutter, so each says less.
            const std::size_t before = i > 0 ? i - 1 : i;
            const std::size_t after = std::min(i + 1, d_members.size() - 1);
            const double gap =
                (offset_of(d_members[after]) - offset_of(d_members[before])) /
                double(after - before);
            const double weight = std::min(gap / focus_image::columns_per_wavelength /
                                               chosen::independent_lines,
                                           1.0);
            layers.push_back(
                { offset_of(d_members[i]), log_odds_of(d_members[i], float(weight)) });
        }
        std::vector<feature> found;
        for (const track& path : find_tracks(std::move(layers))) {
            feature crossings;
            for (const track_point& point : path.points) {
                if (auto at = crossing_at(point)) {
                    at->log_odds = path.log_odds / std::log(10);
                    crossings.push_back(*at);
                }
            }
            if (crossings.size() >= chosen::least_crossings)
                found.push_back(std::move(crossings));
        }
        return found;
    }

private:
    double offset_of(index line) const
    {
        return Eigen::Vector2d(-d_along.y(), d_along.x())
            .dot(d_lines[line].places.rowwise().mean());
    }
    double cell_at(const Eigen::Vector2d& place) const
    {
        return d_along.dot(place) - d_first_cell;
    }

    //! The row and the cell of a line's object.
    Eigen::Array2d grid_place(index line, index object) const
    {
        const Eigen::Vector2d at = d_lines[line].objects.col(object);
        return { at[1] / d_row_ns, cell_at(place_of({ 0, line, at[0] }, d_lines)) };
    }

    //! The column of a line that is nearest to each cell, or -1 where it has none.
    std::vector<index> columns_of(index line) const
    {
        const Eigen::Matrix2Xd& places = d_lines[line].places;
        std::vector<index> columns(d_cells, -1);
        for (index column = 0; column + 1 < places.cols(); ++column) {
            const double from = cell_at(places.col(column));
            const double to = cell_at(places.col(column + 1));
            for (index cell = std::lround(std::min(from, to));
                 cell <= std::min<index>(std::lround(std::max(from, to)), d_cells - 1);
                 ++cell)
                columns[cell] =
                    std::abs(double(cell) - from) < std::abs(double(cell) - to)
                        ? column
                        : column + 1;
        }
        return columns;
    }

    image<float> log_odds_of(index line, float weight) const
    {
        const site_line& source = d_lines[line];
        // Of a normal variable whose mean a pipe raises by `lift`.
        const auto lift = float(chosen::faint_lift);
        image<float> odds =
            image<float>::Constant(d_rows, d_cells, -weight * lift * lift / 2);
        const std::vector<index> columns = columns_of(line);
        for (index row = 0; row < d_rows; ++row) {
            const index own = std::lround(double(row) * d_row_ns / source.row_ns);
            for (index cell = 0; cell < d_cells && own < source.evidence.rows(); ++cell)
                odds(row, cell) +=
                    columns[cell] < 0
                        ? 0
                        : weight * lift * source.evidence(own, columns[cell]);
        }
        for (index object = 0; object < source.objects.cols(); ++object) {
            const Eigen::Array2d at = grid_place(line, object);
            if (!at.allFinite())
                continue;
            const auto rows =
                around(std::clamp<index>(std::lround(at[0]), 0, d_rows - 1), 1, d_rows);
            for (const double side : { -0.4, 0.4 })
                odds(rows, std::clamp<index>(std::lround(at[1] + side), 0, d_cells - 1)) =
                    log_odds_for(source.significances[object]) * std::sqrt(weight);
        }
        return odds;
    }

    std::optional<crossing> crossing_at(const track_point& point) const
    {
        const index line = d_members[point.layer];
        const index column = columns_of(line)[point.cell];
        if (column < 0)
            return std::nullopt;
        crossing at{ 0, line, double(column), double(point.row) * d_row_ns };
        double nearest = 1;
        for (index object = 0; object < d_lines[line].objects.cols(); ++object) {
            const Eigen::Array2d apart =
                grid_place(line, object) - Eigen::Array2d(point.row, point.cell);
            if (const double distance =
                    (apart / Eigen::Array2d(2.5, 1.6)).abs().maxCoeff();
                apart.allFinite() && distance < nearest) {
                nearest = distance;
                at = { 0, line, d_lines[line].objects(0, object),
                       d_lines[line].objects(1, object), object };
            }
        }
        return at;
    }

    const std::vector<site_line>& d_lines;
    std::vector<index> d_members;
    //! In cells for each metre.
    Eigen::Vector2d d_along = Eigen::Vector2d::Zero();
    double d_row_ns = 0;
    double d_first_cell = std::numeric_limits<double>::max();
    index d_cells = 0;
    index d_rows = 1;
};

std::vector<std::vector<index>> families_of(const std::vector<site_line>& lines)
{
    std::vector<std::vector<index>> families;
    for (index i = 0; i < index(lines.size()); ++i) {
        const site_line& line = lines[i];
        require(line.places.cols() == line.evidence.cols() && line.places.allFinite(),
                "the number of a line's places", line.places.cols(), line.evidence.cols(),
                ", all finite");
        require(line.significances.size() == line.objects.cols(),
                "the number of a line's significances", line.significances.size(),
                line.objects.cols());
        if (line.places.cols() < 2 || !(line.row_ns > 0) || heading_of(line).isZero())
            continue;
        const auto home =
            std::find_if(families.begin(), families.end(), [&](const auto& members) {
                const site_line& other = lines[members[0]];
                return std::pow(heading_of(line).dot(heading_of(other)), 2) >
                           1 - parallel_sine * parallel_sine &&
                       std::abs(std::log(line.row_ns / other.row_ns)) <
                           std::log(like_frequencies);
            });
        (home == families.end() ? families.emplace_back() : *home).push_back(i);
    }
    return families;
}

//! Whether most of `part` lies along `whole`, as when two crossed grids see one pipe.
bool lies_along(const feature& part,
                const feature& whole,
                const std::vector<site_line>& lines)
{
    const auto is_near = [&](const crossing& at) {
        const Eigen::Vector2d place = place_of(at, lines);
        for (std::size_t i = 0; i + 1 < whole.size(); ++i) {
            const Eigen::Vector2d from = place_of(whole[i], lines);
            const Eigen::Vector2d along = place_of(whole[i + 1], lines) - from;
            const double share = std::clamp(
                along.dot(place - from) / (along.squaredNorm() + 1e-12), 0.0, 1.0);
            if ((from + share * along - place).norm() < 2 * cell_of(lines[at.line]) &&
                std::abs(at.time_ns - whole[i].time_ns) < 3 * lines[at.line].row_ns)
                return true;
        }
        return false;
    };
    return 2 * std::size_t(std::count_if(part.begin(), part.end(), is_near)) >
           part.size();
}

} // namespace

std::vector<crossing> link_lines(const std::vector<site_line>& lines)
{
    std::vector<feature> features;
    for (std::vector<index>& members : families_of(lines)) {
        if (members.size() < chosen::least_crossings)
            continue;
        const auto earlier = index(features.size());
        for (feature& found : family(lines, std::move(members)).features()) {
            const auto end = features.begin() + earlier;
            const auto same =
                std::find_if(features.begin(), end, [&](const feature& other) {
                    return lies_along(found, other, lines) ||
                           lies_along(other, found, lines);
                });
            if (same == end)
                features.push_back(std::move(found));
            else if (found[0].log_odds > (*same)[0].log_odds)
                *same = std::move(found);
        }
    }
    std::stable_sort(
        features.begin(), features.end(),
        [](const feature& a, const feature& b) { return a[0].log_odds > b[0].log_odds; });
    std::vector<crossing> crossings;
    for (std::size_t number = 0; number < features.size(); ++number) {
        for (const crossing& at : features[number])
            crossings.emplace_back(at).feature = index(number);
    }
    return crossings;
}

} // namespace gr::clutter::gpr
