#include "importers/list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/unicode.hpp"
#include "crypto/fingerprint.hpp"
#include "crypto/reader.hpp"
#include "crypto/subject.hpp"
#include "importers/dates.hpp"
#include "importers/status.hpp"

namespace certledger::importers {
namespace {

// A subject's common name. Any other text stays as it is.
std::string common_name_or_all(const std::string& cell) {
  return crypto::common_name_in(cell).value_or(cell);
}

// PowerShell ends a value so when its column is too narrow.
void refuse_shortened(std::string_view what, std::string_view text) {
  if (!text.ends_with("...") && !text.ends_with("\u2026")) return;
  throw bad_input(fmt::format("the {} is cut short", what),
                  "in PowerShell, use Export-Csv in place of the table");
}

bool is_date_like(std::string_view cell) {
  return cell.size() >= 8 && std::ranges::count_if(cell, is_digit) >= 5 && !contains(cell, " -- ");
}

class RowReader {
 public:
  RowReader(const Table& table, Columns columns, bool all_revoked)
      : columns_(std::move(columns)), all_revoked_(all_revoked), headed_(!table.headings.empty()) {
    for (const auto field : {Field::revoked, Field::revoked_at, Field::since, Field::expires}) {
      for (const auto index : columns_.of(field)) {
        for (const auto& row : table.rows) orders_[index].learn(raw(row, index));
      }
    }
  }

  [[nodiscard]] const Columns& columns() const { return columns_; }

  // Nothing for a row that stands for no client's certificate.
  [[nodiscard]] std::optional<Row> read(const CsvRow& row) const {
    if (std::ranges::any_of(columns_.of(Field::status), [&](std::size_t index) {
          return verdict_of(raw(row, index), Field::status) == Verdict::not_issued;
        }))
      return std::nullopt;
    Row result;
    result.certificate = certificate(row);
    if (result.certificate) {
      result.addition = ledger::addition_of(*result.certificate, "");
    } else {
      result.addition.sha1 = thumbprint(row);
      if (const auto index = filled(row, Field::expires))
        result.addition.expires = date(row, *index, parse_expiry);
    }
    result.addition.name = name(row, result);
    result.addition.external = true;
    result.revocation = revocation(row);
    return result;
  }

 private:
  static std::string_view raw(const CsvRow& row, std::size_t index) {
    return index < row.cells.size() ? without_guard(row.cells[index]) : "";
  }

  // The best of the field's columns that has something in this row.
  [[nodiscard]] std::optional<std::size_t> filled(const CsvRow& row, Field field) const {
    for (const auto index : columns_.of(field)) {
      const auto cell = raw(row, index);
      if (field == Field::name ? !cell.empty() && cell != "EMPTY" : !is_blank(cell)) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string text(const CsvRow& row, Field field) const {
    const auto index = filled(row, field);
    if (!index) return "";
    // A line break in a cell is only its layout.
    auto cell = replace_all(replace_all(raw(row, *index), "\n", " "), "\t", " ");
    if (contains(cell, "PRIVATE KEY"))
      throw bad_input(fmt::format("the column {} holds a private key", columns_.label(*index)),
                      "pass " + columns_.option(Field::ignore, *index));
    if (field == Field::thumbprint || is_plain_text(cell)) return cell;
    throw bad_input("a cell holds a control or bidirectional formatting character",
                    "type that cell again");
  }

  [[nodiscard]] Time date(const CsvRow& row, std::size_t index,
                          Time (*parse)(std::string_view, DateOrder)) const {
    try {
      return parse(raw(row, index), orders_.at(index));
    } catch (const Error& error) {
      throw bad_input(fmt::format("in the column {}, {}", columns_.label(index), error.what()),
                      fmt::format("{}, or do without them: {}", error.findings().front().hint,
                                  columns_.option(Field::ignore, index)));
    }
  }

  [[nodiscard]] Thumbprint thumbprint(const CsvRow& row) const {
    if (!columns_.has(Field::thumbprint))
      throw bad_input("it has no certificate", "add the certificate, or a column of thumbprints");
    const auto cell = text(row, Field::thumbprint);
    refuse_shortened("thumbprint", cell);
    return crypto::parse_thumbprint(cell);
  }

  // The cell may hold a chain.
  [[nodiscard]] std::optional<crypto::Certificate> certificate(const CsvRow& row) const {
    const auto index = filled(row, Field::certificate);
    if (!index) return std::nullopt;
    auto found = crypto::read_material(raw(row, *index)).certificates;
    if (found.empty())
      throw bad_input(fmt::format("the column {} holds no certificate that can be read",
                                  columns_.label(*index)),
                      "export it again, or empty that cell");
    if (filled(row, Field::thumbprint)) {
      const auto same = std::ranges::find(found, thumbprint(row), &crypto::Certificate::thumbprint);
      if (same != found.end()) return std::move(*same);
      throw bad_input(fmt::format("its thumbprint is not that of its certificate, which has {}",
                                  found.front().thumbprint.hex()),
                      "correct whichever of the two is wrong");
    }
    if (found.size() > 1) std::erase_if(found, [](const auto& each) { return each.can_sign; });
    if (found.size() == 1) return std::move(found.front());
    throw bad_input("it holds several certificates", "give each a row of its own");
  }

  [[nodiscard]] std::string name(const CsvRow& row, const Row& so_far) const {
    auto found = text(row, Field::name);
    if (!headed_) found = common_name_or_all(found);
    if (found.empty() && so_far.certificate) found = so_far.certificate->common_name;
    if (found.empty()) found = common_name_or_all(text(row, Field::subject));
    refuse_shortened("name", found);
    // A missing name is no reason to lose a revocation, or the rows around it.
    return found.empty() ? so_far.addition.sha1.brief() : found;
  }

  // The columns in which a row says that it is revoked, and that it is not.
  struct Testimony {
    std::optional<std::size_t> revoked;
    std::optional<std::size_t> active;
    std::optional<std::size_t> date;
    bool expired = false;
    bool owes_answer = false;  // A blank means "no" only under a heading such as Revoked.
  };

  [[nodiscard]] Testimony hear(const CsvRow& row) const {
    Testimony said;
    if (!is_lifted_hold(text(row, Field::reason)))
      said.revoked = said.date = filled(row, Field::revoked_at);
    for (const auto field : {Field::status, Field::revoked, Field::active}) {
      for (const auto index : columns_.of(field)) {
        const auto cell = raw(row, index);
        const bool dated = field == Field::revoked && is_date_like(cell);
        const auto verdict = dated ? Verdict::revoked : verdict_of(cell, field);
        if (verdict == Verdict::unknown) {
          throw bad_input(
              fmt::format("there is no status called '{}', in the column {}", cell.substr(0, 20),
                          columns_.label(index)),
              fmt::format("write active or revoked there. If the column is not a status, pass {}",
                          columns_.option(Field::ignore, index)));
        }
        if (dated && !said.date) said.date = index;
        if (verdict == Verdict::revoked) said.revoked = index;
        if (verdict == Verdict::active) said.active = index;
        said.expired = said.expired || verdict == Verdict::expired;
        said.owes_answer = said.owes_answer || field != Field::revoked;
      }
    }
    return said;
  }

  [[nodiscard]] bool is_revoked(const CsvRow& row, const Testimony& said) const {
    if (said.active && said.revoked) {
      throw bad_input(
          fmt::format("it is both active, by the column {}, and revoked, by the column {}",
                      columns_.label(*said.active), columns_.label(*said.revoked)),
          fmt::format("correct the row, or pass over the column that is wrong, as in {}",
                      columns_.option(Field::ignore, *said.active)));
    }
    if (said.active && all_revoked_) {
      throw bad_input(
          fmt::format("it is both active, by the column {}, and on a list of revoked certificates",
                      columns_.label(*said.active)),
          "correct the row, or leave --revoked out");
    }
    if (said.revoked || all_revoked_) return true;
    if (said.active || said.expired) return false;
    const bool hints_at_it = filled(row, Field::reason) ||
                             is_word_of_revocation(text(row, Field::note)) ||
                             text(row, Field::name).starts_with("~~");
    if (!said.owes_answer && !hints_at_it) return false;
    throw bad_input(
        "it does not say whether the certificate is revoked",
        "give it a status of active or revoked, or pass --revoked if the whole list is");
  }

  [[nodiscard]] std::optional<Revocation> revocation(const CsvRow& row) const {
    const auto said = hear(row);
    if (!is_revoked(row, said)) return std::nullopt;
    Revocation result;
    result.note = text(row, Field::note);
    if (const auto index = said.date ? said.date : filled(row, Field::since))
      result.since = date(row, *index, parse_date);
    const auto reason = text(row, Field::reason);
    if (const auto known = reason_in(reason)) {
      result.reason = *known;
    } else if (!reason.empty()) {
      result.note = result.note.empty() ? reason : reason + "; " + result.note;
    }
    return result;
  }

  Columns columns_;
  bool all_revoked_;
  bool headed_;
  std::map<std::size_t, DateOrder> orders_;
};

// With no heading, only a thumbprint or a certificate and a name can be told apart.
ColumnChoices guess_columns(const CsvRow& row) {
  if (row.cells.size() > 2) {
    throw bad_input(
        "it has more than a name and a thumbprint, and no heading says what the rest is",
        "add a first row such as name,thumbprint,status, or number the columns, as in "
        "--column name=1 --column thumbprint=2 --column status=3");
  }
  const auto& last = row.cells.back();
  const bool first = row.cells.size() == 1 || (looks_like_data(row.cells[0]) &&
                                               !is_thumbprint(last) && !is_pem_certificate(last));
  const auto field =
      is_pem_certificate(first ? row.cells[0] : last) ? Field::certificate : Field::thumbprint;
  if (row.cells.size() == 2 && is_word_of_revocation(first ? last : row.cells[0])) {
    throw bad_input("it seems to give a status, and no heading says so",
                    "add a first row such as thumbprint,status");
  }
  if (row.cells.size() == 1) return {{field, "1"}};
  return {{field, first ? "1" : "2"}, {Field::name, first ? "2" : "1"}};
}

// Each row of a list without headings may have its own order.
class ReaderChoice {
 public:
  ReaderChoice(const Table& table, const ListOptions& options) : all_revoked_(options.all_revoked) {
    if (!table.headings.empty() || !options.columns.empty())
      whole_.emplace(table, Columns(table, options.columns), all_revoked_);
  }

  const RowReader& reader_for(const CsvRow& row) {
    if (whole_) return *whole_;
    const auto guess = guess_columns(row);
    const auto shape = std::tuple(guess.front().field, guess.front().column, row.cells.size());
    if (!by_shape_.contains(shape)) {
      const Table one{.rows = {row}};
      by_shape_.try_emplace(shape, one, Columns(one, guess), all_revoked_);
    }
    return by_shape_.at(shape);
  }

 private:
  bool all_revoked_;
  std::optional<RowReader> whole_;
  std::map<std::tuple<Field, std::string, std::size_t>, RowReader> by_shape_;
};

}  // namespace

Records read_list(const Table& table, const ListOptions& options) {
  if (table.rows.empty()) {
    throw bad_input("it has no row with a thumbprint, and is not another kind of record either",
                    "`certledger import --help` lists the kinds");
  }
  ReaderChoice readers(table, options);
  Records records{.kind = "a table", .remarks = table.remarks};
  Problems problems;
  std::size_t not_issued = 0;
  for (const auto& row : table.rows) {
    problems.attempt(fmt::format("{} {}", table.unit, row.line), [&] {
      auto result = readers.reader_for(row).read(row);
      if (result) records.rows.push_back(std::move(*result));
      not_issued += result ? 0U : 1U;
    });
  }
  problems.raise();
  const auto& columns = readers.reader_for(table.rows.front()).columns();
  if (table.talk_of_revocation > 0 && !columns.says_status() && !options.all_revoked) {
    throw bad_input(fmt::format("line {} says 'revoked', but no column says which rows are",
                                table.talk_of_revocation),
                    "pass --revoked if all of them are. Otherwise add a column headed status, or "
                    "remove that line");
  }
  records.columns = columns.describe();
  records.heeds_revoked = true;
  if (not_issued > 0)
    records.remarks.push_back(fmt::format("passed over {} for a request, or for the CA itself",
                                          counted(not_issued, "row")));
  if (!columns.says_status() && !options.all_revoked)
    records.remarks.emplace_back(
        "no column gives a status, so its rows are taken as ACTIVE; pass --revoked for a list of "
        "revoked ones");
  return records;
}

}  // namespace certledger::importers
