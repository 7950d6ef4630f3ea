#include "NumPy/Cases.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace streamexecutor::test {
namespace {

std::string readBytes(std::istream &In, std::size_t Count) {
  std::string Bytes(Count, 0);
  if (!In.read(Bytes.data(), static_cast<std::streamsize>(Count)))
    throw std::runtime_error("the file of cases is cut short");
  return Bytes;
}

HostArray readArray(std::istream &In, DType Type, const std::string &Extents) {
  HostArray Result;
  Result.Type = Type;
  std::istringstream Numbers(Extents);
  for (std::int64_t Extent = 0; Numbers >> Extent;) {
    Result.Extents.push_back(Extent);
    Result.Count *= Extent;
  }
  Result.Bytes = readBytes(In, Result.Count * getByteCount(Type));
  return Result;
}

CaseFile readCaseFile() {
  std::ifstream In(getCaseFileName(), std::ios::binary);
  if (!In)
    throw std::runtime_error(getCaseFileName() +
                             " is not in the current folder");
  CaseFile File;
  for (std::string Line; std::getline(In, Line);) {
    std::string Fields[9];
    std::istringstream Record(Line);
    for (std::string &Field : Fields)
      std::getline(Record, Field, '\t');
    if (Fields[0] == "input") {
      File.Inputs[Fields[1]] =
          readArray(In, findDType(Fields[2]).value(), Fields[3]);
      continue;
    }
    Case Next{Fields[1],
              Fields[2],
              Fields[3] == "1",
              Fields[4],
              std::stod(Fields[5]),
              std::stod(Fields[6]),
              {},
              {}};
    Next.FailsWhenRead = Fields[7] == "fault";
    if (Fields[7] != "none" && !Next.FailsWhenRead) {
      Next.Result = readArray(In, findDType(Fields[7]).value(), Fields[8]);
      Next.Care = readBytes(In, Next.Result->Count);
    }
    File.Cases.push_back(std::move(Next));
  }
  return File;
}

} // namespace

const CaseFile &getCaseFile() {
  static const CaseFile File = readCaseFile();
  return File;
}

std::optional<DType> findDType(std::string_view Name) {
  for (int Code = 0; Code <= static_cast<int>(DType::Complex128); ++Code)
    if (getName(static_cast<DType>(Code)) == Name)
      return static_cast<DType>(Code);
  return std::nullopt;
}

} // namespace streamexecutor::test
