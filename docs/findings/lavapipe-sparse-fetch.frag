#version 450
#extension GL_ARB_sparse_texture2 : require
layout(binding = 0) uniform sampler2D image;
layout(location = 0) out vec4 colour;
void main() {
  sparseTexelFetchARB(image, ivec2(1, 1), 0, colour);
}
