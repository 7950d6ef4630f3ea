#pragma once

#define SCALE 1
