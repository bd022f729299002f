/* The ring of a thread that has ended waits for the next thread. After a spike of threads those
 * could take up a flight recorder's file for good. */
#ifndef LUGE_RUNTIME_FEATURES_UPKEEP_IDLE_RINGS_H
#define LUGE_RUNTIME_FEATURES_UPKEEP_IDLE_RINGS_H

/* If the rings of the run have reached their quota, gives back all but a few of those that this
 * process has idle. Must be guarded. */
void luge_idle_rings_give_back(void);

#endif
