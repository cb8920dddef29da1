/* The release. */
#ifndef FENCELINE_TARGET_VERSION_H
#define FENCELINE_TARGET_VERSION_H

#define VERSION "0.1.0"

enum { JSON_SCHEMA = 1 };

#endif
