/** The names of `km_interpolation`, in its order. */
export const INTERPOLATIONS =
  'nearest bilinear bicubic area lanczos3 lanczos5 gaussian mitchellcubic'.split(' ');
