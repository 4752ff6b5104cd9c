// Placeholder so that the folder builds.
