#version 450
#extension GL_EXT_demote_to_helper_invocation : require
// The image is 8 texels wide, so every pixel that is not demoted must be white.
layout(binding = 0) uniform sampler2D image;
layout(location = 0) out vec4 colour;
void main() {
  int width = 8;
  if ((int(gl_FragCoord.x) & 1) == 0) {
    demote;
    width = textureSize(image, 0).x;
  }
  colour = vec4(dFdx(float(width)) == 0.0);
}
