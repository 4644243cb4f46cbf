// Compiled by benchmark.py. The standard library's templates turn it into megabytes of ordinary MIR.
#include <algorithm>
#include <deque>
#include <map>
#include <regex>
#include <sstream>
#include <unordered_set>

template <typename Char> std::basic_string<Char> rankWords(const std::basic_string<Char> &text, const Char *pattern) {
  using String = std::basic_string<Char>;
  std::basic_regex<Char> word(pattern);
  std::map<String, int> counts;
  std::unordered_set<String> seen;
  std::deque<String> order;
  for (std::regex_iterator<typename String::const_iterator> at(text.begin(), text.end(), word), end; at != end; ++at) {
    if (seen.insert(at->str()).second)
      order.push_back(at->str());
    ++counts[at->str()];
  }
  std::stable_sort(order.begin(), order.end(), [&](auto &a, auto &b) { return counts[a] > counts[b]; });
  std::basic_ostringstream<Char> out;
  for (auto &each : order)
    out << each << counts[each];
  return out.str();
}

template std::string rankWords(const std::string &, const char *);
template std::wstring rankWords(const std::wstring &, const wchar_t *);
