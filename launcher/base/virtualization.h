/* What we run under; NULL if nothing shows. `root` is "", or a tree made by a test. */
#ifndef BASE_VIRTUALIZATION_H
#define BASE_VIRTUALIZATION_H

/* "none" where the architecture lets us be sure of that. */
const char *hypervisor_name(const char *root);
const char *container_name(const char *root);

#endif
