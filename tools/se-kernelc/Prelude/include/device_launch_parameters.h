/// \file
/// Stands in for the toolkit's header; the prelude has its contents.

#pragma once
