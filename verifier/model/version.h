/* The release. */
#ifndef FENCELINE_MODEL_VERSION_H
#define FENCELINE_MODEL_VERSION_H

#define VERSION "0.1.0"

#endif
